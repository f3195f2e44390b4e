#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tangentia/execution.hpp"
#include "tangentia/kernel.hpp"
#include "tangentia/learning.hpp"
#include "tangentia/measure.hpp"
#include "tangentia/real.hpp"

namespace tangentia {

struct Forecast;

struct ForecastOptions {
  /// Default: half the stable limit, or less for plain layers whose kernel must grow to fit y.
  std::optional<double> learning_rate{};
  Index steps = 1'000'000;  ///< The curve is resolved up to this step.
  double tolerance = 0.05;  ///< The residual to reach; 0 asks for the curve alone.
  std::vector<Index> at{};  ///< The steps of the curve. Default: log-spaced.
  Loss loss = Loss::half_mse;
  double momentum = 0;  ///< Heavy-ball, as in torch.optim.SGD. Errors are then estimates.
  /// The absolute error allowed on a residual, and the relative error on `steps_to_tolerance`.
  double accuracy = 1e-3;
  KernelOptions kernel{};
  /// Of the stored Gram matrix. Default: float32 where its rounding stays within `accuracy`.
  std::optional<Precision> precision{};
  Index max_products = 2000;
  bool trust = true;  ///< Also follow the real network, for `real` and `trust`.
  /// The outputs before training, shaped like the target. Default: the network's own, which are
  /// zero unless it has `Start::random`.
  MatrixView initial_outputs{};

  MatrixView test_x{};
  MatrixView test_y{};
  /// The steps at which to sample the function, on `test_x` if there is one and else on x.
  /// kMaxSteps stands for the step that reaches the tolerance, or else the last that is resolved.
  std::vector<Index> snapshots{};

  /// The work that following the real network may take, in seconds of two cores. It is counted in
  /// operations, so that a run repeats exactly; for your own model, by the clock. It may be
  /// infinite.
  double effort = 10;
  Index repeats = 1;  ///< Follow this many seeds, from the network's own on, each with that effort.
  /// Called with the kernel's answer, before the real network is followed.
  std::function<void(const Forecast&)> on_kernel_answer{};

  // These are as in `TrainOptions`.
  Optimizer optimizer = Optimizer::gd;  ///< Adam has no kernel answer, so it needs `trust`.
  Index batch_size = 0;
  double weight_decay = 0;  ///< The kernel's answer needs a system with `along_weights` for it.
  Schedule schedule = Schedule::constant;  ///< It spans `steps`.
  Index warmup = 0;
  double target_loss = 0;  ///< If positive, this loss takes the place of the tolerance.
};

enum class ForecastStatus {
  converges,   ///< The tolerance is reached after `steps_to_tolerance` steps.
  never,       ///< The floor lies above the tolerance.
  unstable,    ///< The learning rate is at or above `max_learning_rate`. There is no curve.
  unresolved,  ///< It takes more than `steps_lower_bound` steps; see `limit`.
  none,        ///< No linear model describes Adam. Only `learning_rate` and `real` are set.
};

/// What kept a forecast from resolving the tolerance, or from finishing its curve.
enum class ForecastLimit {
  none,
  steps,        ///< The tolerance is not reached within the budget of steps.
  products,     ///< `max_products` was reached.
  memory,       ///< The Krylov basis has filled the memory allowed, or has 6000 rows in a block.
  rounding,     ///< The directions that matter are too slow for the precision to resolve.
  cancelled,    ///< The progress callback asked to stop.
  frequencies,  ///< On a sphere: the part of the target beyond its known frequencies matters.
};

/// The part of the initial ‖y - f‖² that is learned after `first_step` and by `last_step`. It lies
/// in the eigen-directions of G / n whose eigenvalues are near `eigenvalue`.
struct EnergyBand {
  Index first_step = 0;
  Index last_step = 0;
  double eigenvalue = 0;
  double share = 0;
};

/// What parts a network from its forecast.
enum class TrustLimit {
  none,         ///< Nothing, as far as the forecast goes.
  width,        ///< Its kernel differs from the infinitely wide one from the start.
  drift,        ///< Its kernel changes as the weights move.
  instability,  ///< Its kernel's top eigenvalue passes the stable limit of the learning rate.
};

struct Trust {
  /// Up to this step, the real network's residual should stay within `allowed_deviation`.
  Index steps = 0;
  TrustLimit limit = TrustLimit::none;
  Index points = 0;  ///< That it was found on: all, or a sample.
  /// If `steps_to_tolerance` or the best step lies beyond: about the width that would bring them
  /// inside, or else the factor on the output. That is for `Start::zero` and the finite kernel,
  /// with the learning rate divided by its square.
  std::optional<Index> width;
  std::optional<double> output_scale;
};

/// Gradient descent with one batch size, at the constant rate that suits it best.
struct BatchChoice {
  Index size = 0;
  double learning_rate = 0;
  Index steps = 0;  ///< To the tolerance.
  double epochs = 0;
};

struct Forecast {
  ForecastStatus status = ForecastStatus::unresolved;
  ForecastLimit limit = ForecastLimit::none;
  double learning_rate = 0;
  double max_learning_rate = 0;
  double top_eigenvalue = 0;  ///< Of G / n.

  std::optional<Index> steps_to_tolerance;  ///< The first step at or below the tolerance.
  std::optional<Index> steps_to_stay;       ///< With momentum: from this step on, it stays there.
  Index steps_error = 0;                    ///< Estimated bound on the error of that number.
  std::optional<Index> steps_lower_bound;   ///< If unresolved: it takes more steps than this.
  /// The residual that no number of steps removes. Unknown for a bare operator, and for networks
  /// whose only random biases come after the first layer.
  std::optional<double> floor;

  Curve curve;                     ///< The requested steps up to `resolved_steps`.
  Index resolved_steps = 0;        ///< Residuals meet the accuracy up to this step.
  std::vector<EnergyBand> energy;  ///< One band for each decade up to `resolved_steps`.
  double slower_share = 0;         ///< The part that remains then, less the floor's.

  std::vector<TestPoint> test_curve;
  Index tested_steps = 0;  ///< The test curve meets the accuracy up to this step.
  /// The early stop with the least test residual within the budget, to about 6% of its step. Of
  /// steps that are equally good to a tenth of the accuracy, the first.
  std::optional<TestPoint> best;
  std::vector<Snapshot> snapshots;
  /// Absent if the kernel describes no network, or for a network of over 1e8 parameters whose
  /// kernel depends on its width.
  std::optional<Trust> trust;
  /// The real network's answer. Everything else here describes the linearised network.
  std::optional<RealForecast> real;
  std::string why_no_real = "the forecast has no network with points to train on";  ///< Or empty.

  double initial_residual = 1;
  Precision precision = Precision::float64;
  Index products = 0;  ///< Passes over the Gram matrix.
  /// Of the initial residual over ‖y‖, less its floor, on the eigenvalues of G. Any rule of
  /// training that is a function of G can be read from it. It is empty on a whole sphere, or if
  /// unstable, and also where there is a `path`.
  SpectralMeasure measure;

  /// With mini-batches, weight decay, a schedule, a target loss or the cross-entropy: the curve at
  /// twenty or more steps to a decade. There is then no `energy`.
  Curve path;
  Index epoch_steps = 1;
  /// With a batch size: larger batches than this save few steps.
  std::optional<Index> critical_batch_size;
  std::vector<BatchChoice> batch_sizes;  ///< With a batch size and a squared loss.
};

/// Forecasts gradient descent on the infinitely wide network: r_s = (I - η c G)^s r_0,
/// with c the `loss_weight` (Basri et al., equation 5; Su and Yang). `x` is n × D and `y` is n × C.
///
/// Lanczos quadrature brackets the residual between a Gauss and a Gauss-Lobatto rule, and iterates
/// until the bracket meets the accuracy. Costs one Gram matrix and, typically, 20 to 200 products.
/// docs/optimizers.md has the methods for the other ways to train.
[[nodiscard]] Forecast forecast(const Network& network, MatrixView x, MatrixView y,
                                const ForecastOptions& options = {},
                                const Execution& execution = {});

/// The same for any system, which brings its own kernel and test points. There is no `real`.
[[nodiscard]] Forecast forecast(const TangentSystem& system, MatrixView y,
                                const ForecastOptions& options = {},
                                const Execution& execution = {});

/// The same for any Gram matrix. Its size is n, which serves each output alike, or nC, with the
/// outputs of one point adjacent. The kernel, the precision and the test
/// points of `options` are not used.
[[nodiscard]] Forecast forecast(const SymmetricOperator& gram, MatrixView y,
                                const ForecastOptions& options = {},
                                const Execution& execution = {});

}  // namespace tangentia
