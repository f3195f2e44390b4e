#pragma once

#include <optional>

#include "tangentia/forecast.hpp"

namespace tangentia {

struct PredictOptions {
  std::optional<Index> steps{};  ///< Default: at convergence.
  /// These four are those of `ForecastOptions`. Only the accuracy matters without `steps`.
  std::optional<double> learning_rate{};
  Loss loss = Loss::half_mse;
  double momentum = 0;
  double accuracy = 1e-3;
  KernelOptions kernel{};
  /// At convergence, also find K(x,x) - kᵀ G⁻¹ k: the posterior variance of a Gaussian process
  /// with this kernel, without the ridge's noise. It is not the spread of trained networks. It
  /// needs a dense factor; see `fits_densely`.
  bool variance = false;
  /// At convergence, up to this many rows are solved exactly if they fit, and more by iteration.
  Index dense_limit = 10'000;
};

/// Whether the memory allows a dense factor of a Gram matrix with so many rows.
[[nodiscard]] bool fits_densely(Index rows, const Execution& execution = {});

struct Prediction {
  Matrix outputs;    ///< One row for each test point.
  Vector variances;  ///< One for each test point, and for each output of a finite kernel.
  /// Of an exact solve: the directions of the Gram matrix that stand clear of its rounding. The fit
  /// is by least squares on these.
  std::optional<Index> rank;
  std::optional<double> learning_rate;
  /// The estimated error, relative to the root mean square of the target's rows. An exact solve
  /// gives the largest at any test point, and the other methods a root mean square.
  double error = 0;
  Index products = 0;  ///< Passes over the Gram matrix.
};

/// The outputs at `test_x` of the linearised network trained on x and y. Throws if the learning
/// rate is unstable or an iterative solve misses the accuracy, and `Cancelled` if cancelled.
[[nodiscard]] Prediction predict(const Network& network, MatrixView x, MatrixView y,
                                 MatrixView test_x, const PredictOptions& options = {},
                                 const Execution& execution = {});

/// The coefficients a, shaped like y, with which training moves the function by Σ a_i K(x_i, ·).
/// A target that is zero everywhere is allowed.
[[nodiscard]] Matrix fit(const Network& network, MatrixView x, MatrixView y,
                         const PredictOptions& options = {}, const Execution& execution = {});

/// The outputs at `test_x` for such coefficients.
[[nodiscard]] Matrix outputs_from(const Network& network, MatrixView x, MatrixView coefficients,
                                  MatrixView test_x, const KernelOptions& options = {},
                                  const Execution& execution = {});

/// The same three for any system, which brings its own kernel and test points.
[[nodiscard]] Prediction predict(const TangentSystem& system, MatrixView y,
                                 const PredictOptions& options = {},
                                 const Execution& execution = {});
[[nodiscard]] Matrix fit(const TangentSystem& system, MatrixView y,
                         const PredictOptions& options = {}, const Execution& execution = {});
[[nodiscard]] Matrix outputs_from(const TangentSystem& system, MatrixView coefficients,
                                  const Execution& execution = {});

}  // namespace tangentia
