#pragma once

#include <optional>
#include <vector>

#include "tangentia/execution.hpp"
#include "tangentia/kernel.hpp"
#include "tangentia/learning.hpp"
#include "tangentia/operator.hpp"

namespace tangentia {

struct ForecastOptions {
  std::optional<double> learning_rate{};  ///< Default: half the stable limit.
  Index steps = 1'000'000;                ///< The curve is resolved up to this step.
  double tolerance = 0.05;                ///< The residual to reach; 0 asks for the curve alone.
  std::vector<Index> at{};                ///< The steps of the curve. Default: log-spaced.
  Loss loss = Loss::half_mse;
  /// The absolute error allowed on a residual, and the relative error on `steps_to_tolerance`.
  double accuracy = 1e-3;
  KernelOptions kernel{};
  /// Of the stored Gram matrix. Default: float32 where its rounding stays within `accuracy`.
  std::optional<Precision> precision{};
  Index max_products = 2000;
  /// The outputs before training, shaped like the target. Default: the network's own, which are
  /// zero unless it has `Start::random`.
  MatrixView initial_outputs{};
};

enum class ForecastStatus {
  converges,   ///< The tolerance is reached after `steps_to_tolerance` steps.
  never,       ///< The floor lies above the tolerance.
  unstable,    ///< The learning rate is at or above `max_learning_rate`. There is no curve.
  unresolved,  ///< It takes more than `steps_lower_bound` steps; see `limit`.
};

/// What kept a forecast from resolving the tolerance, or from finishing its curve.
enum class ForecastLimit {
  none,
  steps,        ///< The tolerance is not reached within the budget of steps.
  products,     ///< `max_products` was reached.
  rounding,     ///< The directions that matter are too slow for the precision to resolve.
  cancelled,    ///< The progress callback asked to stop.
  frequencies,  ///< On a sphere: the part of the target beyond its known frequencies matters.
};

/// The part of ‖y‖² that is learned after `first_step` and by `last_step`. It lies in the
/// eigen-directions of G / n whose eigenvalues are near `eigenvalue`.
struct EnergyBand {
  Index first_step = 0;
  Index last_step = 0;
  double eigenvalue = 0;
  double share = 0;
};

struct Forecast {
  ForecastStatus status = ForecastStatus::unresolved;
  ForecastLimit limit = ForecastLimit::none;
  double learning_rate = 0;
  double max_learning_rate = 0;
  double top_eigenvalue = 0;  ///< Of G / n.

  std::optional<Index> steps_to_tolerance;  ///< The first step at or below the tolerance.
  Index steps_error = 0;                    ///< Estimated bound on the error of that number.
  std::optional<Index> steps_lower_bound;   ///< If unresolved: it takes more steps than this.
  /// The residual that no number of steps removes. Unknown for a bare operator, and for networks
  /// whose only random biases come after the first layer.
  std::optional<double> floor;

  Curve curve;                     ///< The requested steps up to `resolved_steps`.
  Index resolved_steps = 0;        ///< Residuals meet the accuracy up to this step.
  std::vector<EnergyBand> energy;  ///< One band for each decade up to `resolved_steps`.
  double slower_share = 0;         ///< The part of ‖y‖² that remains then, less the floor's.

  Precision precision = Precision::float64;
  Index products = 0;  ///< Passes over the Gram matrix.
};

/// Forecasts full-batch gradient descent on the infinitely wide network: r_s = (I - η c G)^s r_0,
/// with c the `loss_weight` (Basri et al., equation 5; Su and Yang). `x` is n × D and `y` is n × C.
///
/// Lanczos quadrature brackets the residual between a Gauss and a Gauss-Lobatto rule, and iterates
/// until the bracket meets the accuracy. Costs one Gram matrix and, typically, 20 to 200 products.
[[nodiscard]] Forecast forecast(const Network& network, MatrixView x, MatrixView y,
                                const ForecastOptions& options = {},
                                const Execution& execution = {});

/// The same for any Gram matrix. Its size is n, which serves each output alike, or nC, with the
/// outputs of one point adjacent. `options.kernel` and `options.precision` are not used.
[[nodiscard]] Forecast forecast(const SymmetricOperator& gram, MatrixView y,
                                const ForecastOptions& options = {},
                                const Execution& execution = {});

}  // namespace tangentia
