#pragma once

#include <array>
#include <optional>

#include "tangentia/differentiable.hpp"

namespace tangentia {

std::vector<Index> rows_between(Index first, Index end);

/// The top eigenvalue of G / n on the first so many points.
double initial_top(const DifferentiableModel& model, Index points, const Execution& execution);

/// The tangent kernel of any model at its initial weights, with what has been computed of it. It
/// keeps a reference to the model. Without test points, the training points stand in for them.
class ModelKernel {
 public:
  ModelKernel(const DifferentiableModel& model, Index training_points);

  [[nodiscard]] const DifferentiableModel& model() const { return model_; }
  [[nodiscard]] const std::vector<Index>& rows(Points which) const {
    return rows_[std::to_underlying(which)];
  }
  [[nodiscard]] Index outputs() const { return outputs_; }
  const Matrix& initial_outputs(Points which);
  [[nodiscard]] Matrix along_weights(Points which) const;

  /// The matrix of these points against the training points. Null if it does not fit in `room`
  /// bytes, or if the model's factors do not give it.
  const Matrix* stored(Points which, double room, const Execution& execution);
  /// Empty if the factors do not give it.
  Vector diagonal(Points which, int threads);
  /// Each row times the transpose of that matrix, by a pull and a push.
  [[nodiscard]] Matrix by_passes(Points which, MatrixView vectors) const;

 private:
  [[nodiscard]] bool has_test_points() const { return rows_[0] != rows_[1]; }
  bool has_factors(int threads);
  [[nodiscard]] Matrix between(std::span<const Index> left, std::span<const Index> right,
                               double room, const Execution& execution) const;

  const DifferentiableModel& model_;
  Vector weights_;
  std::array<std::vector<Index>, 2> rows_;
  Index outputs_;
  std::optional<bool> has_factors_;
  std::array<Matrix, 2> initial_outputs_;
  std::array<Matrix, 2> stored_;
};

}  // namespace tangentia
