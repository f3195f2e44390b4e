#include "real/real.hpp"

#include <chrono>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "dynamics/bracket.hpp"
#include "model/encoding.hpp"
#include "real/horizon.hpp"
#include "train/plan.hpp"

namespace tangentia {
namespace {

// Fewer gradients than this tell less than the kernel does.
constexpr double kLeastGradients = 12;
// For each weight: drawing it, and its copies for the passes, the gradient and the optimiser.
constexpr double kWeightSeconds = 4e-8;
constexpr double kWeightBytes = 90;
// Beside them, the activations of a chunk of points.
constexpr double kChunkPoints = 256;

RealForecast timed_forecast(const DifferentiableModel& model, MatrixView y,
                            const ForecastOptions& options, const LinearCurve* linear,
                            const Purpose& purpose, const Execution& execution) {
  const auto start = std::chrono::steady_clock::now();
  const Course course = follow_course(model, y, options, purpose, execution);
  require(!course.samples.empty(), "the network's initial output overflows");
  RealForecast real = read_course(course, options, linear);
  real.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return real;
}

// What keeps the network from being followed at all, and the cost of a step.
std::pair<RealLimit, double> obstacle(const Network& network, MatrixView x, MatrixView y,
                                      const ForecastOptions& options, const Execution& execution) {
  const std::vector<SizedLayer> layers =
      size_layers(network, encoded_size(network, x.cols()), y.cols());
  const auto points = static_cast<double>(x.rows() + options.test_x.rows());
  const double step = step_seconds(layers, x.rows(), engine_for(network, x, y.cols()),
                                   options.precision.value_or(Precision::float32));
  const double bytes =
      kWeightBytes * parameter_count(layers) + 32 * kChunkPoints * unit_count(layers) +
      points * static_cast<double>((has_encoding(network) ? 16 : 8) * (layers[0].inputs + 16) +
                                   100 * y.cols());
  if (bytes > memory_budget(execution)) return {RealLimit::memory, step};
  const double least = kWeightSeconds * parameter_count(layers) + kLeastGradients * step;
  return {least > options.effort ? RealLimit::effort : RealLimit::none, step};
}

// The best that any function can do is the mean target of each set of equal points.
double repeated_points_floor(MatrixView x, MatrixView y) {
  auto order = std::ranges::to<std::vector>(std::views::iota(Index{0}, x.rows()));
  const auto row = [&](Index i) { return x.row(i); };
  std::ranges::sort(order, std::ranges::lexicographical_compare, row);
  double squares = 0;
  const auto are_equal = [&](Index a, Index b) { return std::ranges::equal(row(a), row(b)); };
  for (const auto group : order | std::views::chunk_by(are_equal)) {
    if (group.size() == 1) continue;
    Matrix targets = transposed(select_rows(y, group));
    for (Index c = 0; c < y.cols(); ++c) centre(targets.row(c));
    squares += square(norm(targets));
  }
  const double floor = std::sqrt(squares) / norm(y);
  return floor > kEntryRounding ? floor : 0;
}

// Returns false if it is cancelled.
bool add_repeats(Network network, MatrixView x, MatrixView y, ForecastOptions options,
                 const LinearCurve* linear, RealForecast& real, const Execution& execution) {
  options.at = {};
  options.test_y = {};
  real.repeats = {real.steps_to_tolerance};
  while (std::ssize(real.repeats) < options.repeats) {
    ++network.seed;
    const RealForecast run = timed_forecast(*network_model(network, x, y.cols()), y, options,
                                            linear, {real.floor}, execution);
    real.seconds += run.seconds;
    real.effort += run.effort;
    if (run.limit == RealLimit::cancelled) return false;
    real.repeats.push_back(run.steps_to_tolerance);
  }
  return true;
}

void follow_network(const Network& network, MatrixView x, MatrixView y,
                    const ForecastOptions& options, Wanted wanted, const LinearCurve* linear,
                    Forecast& forecast, const Execution& execution) {
  // The horizon needs the run to go on to the kernel's answers, for as long as it follows them.
  bool follows = linear != nullptr;
  const auto is_curious = [&](double step, double residual) {
    follows = follows && agrees(linear->at(step), residual);
    return follows && step < static_cast<double>(last_answer(forecast));
  };
  RealForecast& real = forecast.real.emplace(timed_forecast(
      *network_model(network, x, y.cols(), options.test_x), y, options, linear,
      {repeated_points_floor(x, y), wanted == Wanted::best_stop, is_curious}, execution));
  if (real.limit == RealLimit::cancelled ||
      (options.repeats > 1 && !add_repeats(network, x, y, options, linear, real, execution)))
    forecast.limit = ForecastLimit::cancelled;
}

void answer_for_network(const Network& network, MatrixView x, MatrixView y,
                        const ForecastOptions& options, Wanted wanted, Forecast& forecast,
                        const Execution& execution) {
  std::optional<LinearCurve> linear;
  if (forecast.status != ForecastStatus::unstable) linear.emplace(forecast, options, y);
  const auto [limit, step_cost] = obstacle(network, x, y, options, execution);
  if (limit == RealLimit::none)
    follow_network(network, x, y, options, wanted, linear ? &*linear : nullptr, forecast,
                   execution);
  if (linear) forecast.trust = find_trust(network, x, y, options, *linear, execution);
  if (forecast.real) return;
  RealForecast& real = forecast.real.emplace(linear_outlook(forecast, options));
  real.limit = limit;
  if (limit == RealLimit::effort) real.effort_needed = effort_to_finish(real, options, step_cost);
}

std::string reason_not_to_follow(MatrixView y, const ForecastOptions& options) {
  if (!options.trust) return "it was not asked for";
  if (!describes_training(options.kernel)) return "no network trains with this kernel";
  if (options.initial_outputs.data() != nullptr) return "the initial outputs are not its own";
  return is_trainable_size(y) ? "" : "the target is too large or too small to train on";
}

}  // namespace

RealForecast follow(const DifferentiableModel& model, MatrixView y, const ForecastOptions& options,
                    const Execution& execution) {
  check_options(options);
  require(y.rows() <= model.points(), "the target has ", y.rows(), " rows but there are ",
          model.points(), " points");
  return timed_forecast(model, y, options, nullptr, {}, execution);
}

void add_real(const Network& network, MatrixView x, MatrixView y, const ForecastOptions& options,
              Wanted wanted, Forecast& forecast, const Execution& execution) {
  forecast.why_no_real = reason_not_to_follow(y, options);
  if (!forecast.why_no_real.empty()) return;
  unless_cancelled(forecast, [&] {
    if (options.on_kernel_answer) options.on_kernel_answer(forecast);
    ForecastOptions settings = options;
    settings.learning_rate = forecast.learning_rate;
    // Other ranks take no part.
    answer_for_network(network, x, y, settings, wanted, forecast,
                       {execution.threads, execution.memory, execution.progress});
  });
  if (!forecast.real) forecast.why_no_real = "the forecast was interrupted";
}

}  // namespace tangentia
