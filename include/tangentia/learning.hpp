#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tangentia/matrix.hpp"

// The terms that forecasts and training runs share.

namespace tangentia {

/// With n points, C outputs and residuals r = y - f:
enum class Loss {
  half_mse,       ///< Σ‖r‖² / 2n, as in Su and Yang.
  mse,            ///< Σ‖r‖² / nC, PyTorch's MSELoss.
  half_sse,       ///< Σ‖r‖² / 2, as in Basri et al.
  cross_entropy,  ///< The mean softmax cross-entropy.
};

enum class Optimizer {
  gd,    ///< v ← momentum · v + g, then w ← w - rate · v, as in torch.optim.SGD.
  adam,  ///< With PyTorch's defaults: decay rates 0.9 and 0.999, and ε = 1e-8.
};

/// How the learning rate falls to zero, from the end of the warm-up to the end of the budget.
enum class Schedule { constant, cosine, linear };

/// The factor c for which the loss has the gradient c (f - y) with respect to the outputs.
/// For the cross-entropy, f stands for the softmax probabilities.
[[nodiscard]] double loss_weight(Loss loss, Index points, Index outputs);

/// The default learning rate, times the loss's weight and the points: half the stable limit of a
/// kernel with this top eigenvalue. If it must grow to `fitted_top`, and would then be unstable,
/// the rate is that later limit, lowered for the overshoot of momentum.
[[nodiscard]] double default_pull(double top, double fitted_top, double momentum);

/// Whether each row is probabilities, or marks one of several columns by the same two values.
[[nodiscard]] bool holds_classes(MatrixView y);

/// The share of rows in which the largest prediction is at the largest target.
[[nodiscard]] double accuracy(MatrixView predictions, MatrixView y);

/// The share of its own initial size at which one component of the target counts as learned.
[[nodiscard]] constexpr double component_tolerance(double tolerance) {
  return tolerance > 0 ? tolerance : 0.05;
}

/// How well the network fits a set of points. Under the cross-entropy, the residual is that of the
/// softmax probabilities.
struct Fit {
  double residual = 0;
  double loss = 0;
  /// With several outputs: the share of points whose largest output is at their largest target.
  std::optional<double> accuracy;
};

struct CurvePoint {
  Index step = 0;
  double residual = 0;           ///< ‖y - f‖ / ‖y‖ over all outputs.
  double error = 0;              ///< In a forecast, the estimated bound on the error of `residual`.
  std::optional<double> loss{};  ///< This and the next come with the cross-entropy.
  std::optional<double> accuracy{};
};

using Curve = std::vector<CurvePoint>;

struct TestPoint {
  Index step = 0;
  double residual = 0;
  double error = 0;                ///< An estimate.
  std::optional<double> accuracy;  ///< With several outputs.
  std::optional<double> loss{};    ///< Under the cross-entropy.
};

/// The function at one step.
struct Snapshot {
  Index step = 0;
  Matrix outputs;
  double error = 0;  ///< In a forecast: the estimated root mean square, relative to the target's.
  Matrix coefficients{};  ///< In a forecast without a `path`: as `fit` gives them.
};

/// No budget or step count may exceed this.
inline constexpr Index kMaxSteps = 1'000'000'000'000'000;

/// 0, then about ten steps to a decade that include each power of ten, then `last`.
[[nodiscard]] std::vector<Index> log_spaced_steps(Index last);

}  // namespace tangentia
