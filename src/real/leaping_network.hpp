#pragma once

#include <optional>

#include "backend/cpu/dense.hpp"
#include "kernel/finite/finite_points.hpp"
#include "linalg/quadrature.hpp"

namespace tangentia {

/// The spectral measure of a vector.
QuadratureRule measure_of(const DenseEigenpairs& pairs, std::span<const double> vector);

/// A real network with one output that follows gradient descent in leaps: each takes many steps at
/// once under the tangent kernel of the weights that it starts from.
class LeapingNetwork {
 public:
  /// `x` is encoded, and has at most kTile rows.
  LeapingNetwork(const Network& network, MatrixView x, Vector residual, int threads);

  /// Of the Gram matrix at the current weights.
  [[nodiscard]] const DenseEigenpairs& kernel() const { return kernel_; }
  /// Returns the norm of the residual that the steps leave under the kernel before the leap, and
  /// under the one after it. Unlike the network's own residual, neither holds the leap's error in
  /// fast directions, which real steps would remove. `rate` is per eigenvalue of the Gram matrix.
  std::pair<double, double> leap(double rate, Index steps);

 private:
  void linearize();

  Model<double> model_;
  MatrixView x_;
  int threads_;
  std::unique_ptr<Passes<double>>
      passes_;  ///< Kept, since its memory takes as long to get as to use.
  std::optional<FinitePoints<double>> points_;
  Vector target_;
  Vector residual_;
  DenseEigenpairs kernel_;
};

}  // namespace tangentia
