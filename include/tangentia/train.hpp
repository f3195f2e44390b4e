#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tangentia/execution.hpp"
#include "tangentia/kernel.hpp"
#include "tangentia/learning.hpp"
#include "tangentia/network.hpp"
#include "tangentia/operator.hpp"

namespace tangentia {

/// All compute the exact gradient; they differ in cost. n counts points and m units.
enum class Engine {
  arcs,   ///< One hidden layer and one output, a full batch on a circle or a line: O(n + m).
  fused,  ///< One hidden layer and one output, up to 128 inputs: O(nm), on sign bits.
  dense,  ///< Any network, by matrix products.
};

/// Measurements to take at each step of the curve.
struct Monitors {
  bool distance = false;
  bool flips = false;  ///< This and the next are taken only of the two ReLUs.
  bool dead_units = false;
  bool drift = false;

  [[nodiscard]] bool any() const { return distance || flips || dead_units || drift; }
};

struct TrainOptions {
  /// Default: 0.001 for Adam, and otherwise that of a forecast with `kernel`. If a run diverges at
  /// that rate, it starts again at a quarter of it.
  std::optional<double> learning_rate{};
  Index steps = 20'000;
  double tolerance = 0.05;  ///< Stop at this residual. 0 never stops.
  double target_loss = 0;   ///< Stop also at this loss.
  std::vector<Index> at{};  ///< The steps of the curve. Default: log-spaced, and the last.
  Loss loss = Loss::half_mse;
  Optimizer optimizer = Optimizer::gd;
  double momentum = 0;
  /// 0 is the full batch. Each epoch shuffles the points, and its last batch may be smaller.
  Index batch_size = 0;
  /// Default: float32 if the engine gains from it and its rounding, measured on the initial
  /// output, is far below the tolerance.
  std::optional<Precision> precision{};
  std::optional<Engine> engine{};  ///< Default: the fastest that applies.

  MatrixView test_x{};
  MatrixView test_y{};
  Monitors monitors{};
  /// The steps at which to sample the function, on `test_x` if there is one and else on x.
  /// kMaxSteps stands for the last.
  std::vector<Index> snapshots{};
  /// Components of the residual r to follow, such as `frequency_meters`. Each matrix M has a column
  /// for each point, and the size of its component is ‖M r‖ √n / ‖y‖.
  std::vector<Matrix> components{};
  /// Called once, after the first few steps, with the seconds that a step takes.
  std::function<void(double)> on_pace{};
  KernelKind kernel = KernelKind::ntk;  ///< Or `finite`. It only sets the default rate.

  /// This times each trained weight joins its gradient, as in torch.optim.SGD. Under Adam it
  /// shrinks the weights directly, as in AdamW.
  double weight_decay = 0;
  Schedule schedule = Schedule::constant;
  Index warmup = 0;  ///< Step s, counted from 1, takes s / warmup of the rate until that is 1.
};

/// `options.steps`, or more if a step of the curve or a snapshot lies beyond.
[[nodiscard]] Index steps_to_cover(const TrainOptions& options);

enum class StopReason {
  converged,
  out_of_steps,
  /// The residual grew 1e15-fold or overflowed. A lesser climb is no divergence: units may die,
  /// which shrinks the kernel, and training then converges.
  diverged,
  cancelled,
};

struct Reading {
  Index step = 0;
  Fit fit;
  std::optional<Fit> test;
  /// ‖w - w₀‖ / ‖w₀‖ over a layer's weights and biases, for the layer where that is largest.
  std::optional<double> distance;
  /// The share of pairs of a point and a hidden unit whose sign differs from the initial one.
  std::optional<double> flips;
  /// The share of hidden units that are off at every training point.
  std::optional<double> dead_units;
  /// ‖H - H₀‖ / ‖H₀‖ in the Frobenius norm, with H the finite network's tangent Gram matrix on a
  /// fixed sample of at most 256 points and 512 outputs in all.
  std::optional<double> drift;
  Vector components;
};

struct Training {
  StopReason stop = StopReason::out_of_steps;
  Index steps = 0;  ///< Taken.
  /// With mini-batches the residual is checked at intervals, so this can be up to 5% late.
  std::optional<Index> steps_to_tolerance;
  std::vector<Reading> curve;
  std::optional<Reading> last;  ///< At the final weights, with the distance. None if diverged.
  /// When each component first fell to `component_tolerance` times its initial size. With
  /// mini-batches, that is noticed only at the steps of the curve.
  std::vector<std::optional<Index>> component_steps;
  double peak_residual = 0;
  std::vector<Snapshot> snapshots;
  Weights weights;  ///< The final ones. Empty if diverged.

  double learning_rate = 0;
  Engine engine = Engine::dense;
  Precision precision = Precision::float64;
  double seconds_per_step = 0;  ///< Without the set-up and the readings.
  Index restarts = 0;           ///< After runs that diverged at a default rate.
};

/// Trains the real network from `initial_weights`. The same arguments give the same run on any
/// number of threads. A cancelled run returns what it has.
[[nodiscard]] Training train(const Network& network, MatrixView x, MatrixView y,
                             const TrainOptions& options = {}, const Execution& execution = {});

}  // namespace tangentia
