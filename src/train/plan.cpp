#include "train/plan.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"
#include "core/require.hpp"
#include "dynamics/rule.hpp"
#include "linalg/lanczos.hpp"
#include "model/encoding.hpp"
#include "model/passes.hpp"
#include "tangentia/model.hpp"
#include "train/engine.hpp"

namespace tangentia {
namespace {

// The top eigenvalue of G / n comes from at most this many of its rows.
constexpr Index kRatePoints = 8192;
constexpr Index kRoundingPoints = 48;
// Float32 serves if its rounding of the residual is below this, and below 1% of the tolerance.
constexpr double kMostRounding = 1e-4;

Engine choose_engine(const Network& network, MatrixView x, Index outputs, Index batch_size,
                     std::optional<Engine> wanted) {
  const bool shallow =
      network.depth() == 1 && outputs == 1 && network.activation == Activation::relu;
  const bool fused = shallow && x.cols() <= kMaxFusedInputs;
  const bool arcs = shallow && batch_size == x.rows() && lies_on_arcs(x);
  require(wanted != Engine::arcs || arcs,
          "the arcs engine needs one ReLU layer, one output, a full batch, and points on a line "
          "or on a circle about the origin");
  require(wanted != Engine::fused || fused, "the fused engine needs one ReLU layer, one output ",
          "and at most ", kMaxFusedInputs, " inputs");
  return wanted.value_or(arcs ? Engine::arcs : fused ? Engine::fused : Engine::dense);
}

Curvature curvature_of(const Network& network, MatrixView x, MatrixView y, KernelKind kind,
                       const Execution& execution) {
  const KernelOptions kernel{.kind = kind, .outputs = y.cols()};
  const auto whole = network_system(network, x, kernel);
  const Matrix sample = sample_rows(x, ceil_div(kRatePoints, whole->rows_per_point()));
  const auto sampled = network_system(network, sample, kernel);
  const double solver = Lanczos::least_bytes(sampled->size(), 0);
  const PlannedGram gram =
      sampled->gram(sampled->precision_for({}, 1e-3), {solver, solver}, execution);
  const double top = top_eigenvalue(*gram.matrix, execution) / static_cast<double>(sample.rows());
  // A point outside the sample can have an eigenvalue of its own, if it is long.
  const double longest = std::ranges::max(whole->diagonal(Points::training, execution.threads));
  return {std::max(top, longest / static_cast<double>(x.rows())), longest,
          whole->fitted_top(y, execution)};
}

// The least residual that the run must resolve, or 0.
double finest_goal(const TrainOptions& options, MatrixView y) {
  if (options.target_loss == 0 || options.loss == Loss::cross_entropy) return options.tolerance;
  return std::max(options.tolerance, residual_at_target(options, y));
}

bool float32_suffices(const Network& network, MatrixView x, MatrixView y, const Weights& initial,
                      double rate, double tolerance) {
  const auto root_mean_square = [](MatrixView values) {
    return norm(values) / std::sqrt(static_cast<double>(values.rows() * values.cols()));
  };
  const auto moderate = [](double size) { return size > 1e-8 && size < 1e8; };
  if (!moderate(root_mean_square(x)) || !moderate(root_mean_square(y)) || !moderate(rate)) {
    return false;
  }
  // Paired units cancel each other's rounding, but only until they move.
  Network unpaired = network;
  unpaired.paired = false;
  const Weights redrawn =
      network.paired ? initial_weights(unpaired, x.cols(), y.cols()) : Weights{};
  const Weights& weights = network.paired ? redrawn : initial;

  const Matrix sample = sample_rows(x, kRoundingPoints);
  Matrix errors = outputs_of<double>({network, weights}, sample, {1});
  const Matrix rounded =
      outputs_of<float>({network, weights}, Padded<float>(MatrixView(sample)).view(), {1});
  add_scaled(errors.values(), -1, rounded.values());
  const double rounding = root_mean_square(errors) / root_mean_square(y) + 1e-7;
  return rounding < kMostRounding && (tolerance == 0 || rounding < tolerance / 100);
}

}  // namespace

Engine engine_for(const Network& network, MatrixView x, Index outputs, Index batch_size) {
  return has_encoding(network) ? Engine::dense : choose_engine(network, x, outputs, batch_size, {});
}

// The factors are fitted to the steps in docs/performance.md.
double step_seconds(std::span<const SizedLayer> layers, Index points, Engine engine,
                    Precision precision) {
  const auto count = static_cast<double>(points);
  const double units = unit_count(layers);
  const double weights = parameter_count(layers);
  const double outputs = 3e-6 + 4e-9 * count * static_cast<double>(layers.back().outputs);
  if (engine == Engine::arcs) return outputs + 5e-9 * (count + units);
  const double first = parameter_count(layers.first(1));
  const double each_unit = layers[0].activation == Activation::relu ? 1.5e-10 : 4e-10;
  const double each_point =
      engine == Engine::fused ? 1e-11 * first : 7e-12 * (3 * weights - first) + each_unit * units;
  return outputs +
         (precision == Precision::float32 ? 1 : 2) * (count * each_point + 5e-10 * weights);
}

void check_training(MatrixView y, Index test_points, const TrainOptions& options) {
  require_target(y, y.rows());
  require(is_trainable_size(y), "the target has the norm ", norm(y),
          ", whose square is too near the limits of double precision to train on; scale it");
  check_rule(options);
  require(describes_training({options.kernel}), "no network trains with this kernel");
  for (const Matrix& meter : options.components) {
    require_data(meter, "a component");
    require(meter.cols() == y.rows(), "a component has ", meter.cols(), " columns but there are ",
            y.rows(), " points");
  }
  check_test_target(options.test_y, test_points, y.cols());
  if (options.loss == Loss::cross_entropy) require_probabilities(y, options.test_y);
}

Plan plan_steps(MatrixView y, const TrainOptions& options,
                const std::function<Curvature()>& curvature) {
  const Batches batches(y, options.batch_size, options.loss);
  Plan plan{.batch_size = batches.size(),
            .rate = options.learning_rate.value_or(kAdamRate),
            .step_share = static_cast<double>(batches.size()) / static_cast<double>(y.rows())};
  if (options.learning_rate || options.optimizer == Optimizer::adam) return plan;
  const Curvature found = curvature();
  require_learnable(found.top);
  plan.rate = default_rate(found, batches, options.momentum, options.weight_decay);
  return plan;
}

Plan plan_network(const Network& network, const Weights& initial, MatrixView x, MatrixView y,
                  const TrainOptions& options, const Execution& execution) {
  Plan plan = plan_steps(y, options,
                         [&] { return curvature_of(network, x, y, options.kernel, execution); });
  plan.engine = choose_engine(network, x, y.cols(), plan.batch_size, options.engine);
  if (options.precision) {
    plan.precision = *options.precision;
  } else if (plan.engine != Engine::arcs &&
             float32_suffices(network, x, y, initial, plan.rate, finest_goal(options, y))) {
    plan.precision = Precision::float32;
  }
  const std::vector<SizedLayer> layers = size_layers(network, x.cols(), y.cols());
  plan.step_seconds = step_seconds(layers, plan.batch_size, plan.engine, plan.precision);
  plan.step_share = plan.step_seconds / step_seconds(layers, x.rows(), plan.engine, plan.precision);
  return plan;
}

}  // namespace tangentia
