#include "real/real.hpp"

#include <chrono>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "dynamics/bracket.hpp"
#include "dynamics/rule.hpp"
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
// A tuning's steps and tests together cost this many times the steps.
constexpr double kWithTests = 1.1;

using Clock = std::chrono::steady_clock;

RealForecast answer_of(const Course& course, MatrixView y, const ForecastOptions& options,
                       const LinearCurve* linear, Clock::time_point start) {
  require(!course.samples.empty(), "the network's initial output overflows");
  RealForecast real = read_course(course, options, y.rows(), linear);
  real.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  return real;
}

RealForecast follow_once(const DifferentiableModel& model, MatrixView y,
                         const ForecastOptions& options, const LinearCurve* linear,
                         const Purpose& purpose, const Execution& execution) {
  const Clock::time_point start = Clock::now();
  return answer_of(Follower(model, y, options, purpose, execution).advance(options.effort), y,
                   options, linear, start);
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

}  // namespace

RealRun::RealRun(const Subject& subject, MatrixView y, const ForecastOptions& options,
                 Wanted wanted, Forecast& forecast, const Execution& execution)
    : subject_(subject),
      y_(y),
      options_(with_one_goal(options, y)),
      forecast_(forecast),
      // Other ranks take no part.
      execution_{execution.threads, execution.memory, execution.progress},
      purpose_{.best_alone = wanted == Wanted::best_stop, .checks_seldom = wanted == Wanted::goal} {
  options_.learning_rate = forecast.learning_rate;
  // A user's own model shows its cost on the clock.
  if (subject.network != nullptr) {
    estimate_costs(*subject.network);
  } else {
    bytes_ = kWeightBytes * static_cast<double>(subject.model->initial_weights().size());
  }
  if (forecast.status == ForecastStatus::unstable || forecast.status == ForecastStatus::none)
    return;
  linear_.emplace(forecast, options_, y);
  if (!can_leap(options, y.rows()) || wanted == Wanted::goal) return;
  // The horizon needs the run to go on to the kernel's answers, for as long as it follows them.
  purpose_.is_curious = [this, follows = true](double step, double residual) mutable {
    follows = follows && agrees(linear()->at(step), residual);
    return follows && step < static_cast<double>(last_answer(forecast_));
  };
}

void RealRun::estimate_costs(const Network& network) {
  const MatrixView x = subject_.x;
  const std::vector<SizedLayer> layers =
      size_layers(network, encoded_size(network, x.cols()), y_.cols());
  const Index batch = Batches(y_, options_.batch_size, options_.loss).size();
  step_cost_ = step_seconds(layers, batch, engine_for(network, x, y_.cols(), batch),
                            options_.precision.value_or(Precision::float32));
  start_cost_ = kWeightSeconds * parameter_count(layers);
  bytes_ = kWeightBytes * parameter_count(layers) + 32 * kChunkPoints * unit_count(layers) +
           static_cast<double>(x.rows() + options_.test_x.rows()) *
               static_cast<double>((has_encoding(network) ? 16 : 8) * (layers[0].inputs + 16) +
                                   100 * y_.cols());
}

void RealRun::advance(double effort, double pause) {
  const Clock::time_point start = Clock::now();
  const double spent = follower_ && forecast_.real ? forecast_.real->effort : 0;
  const double seconds = follower_ && forecast_.real ? forecast_.real->seconds : 0;
  if (!follower_) {
    const bool fits = bytes_ <= memory_budget(execution_);
    if (!fits || start_cost_ + kLeastGradients * step_cost_ > options_.effort) {
      RealForecast& real = forecast_.real.emplace(linear_outlook(forecast_, options_));
      real.limit = fits ? RealLimit::effort : RealLimit::memory;
      if (fits) real.effort_needed = effort_to_finish(real, options_, y_.rows(), step_cost_);
      return;
    }
    if (subject_.network != nullptr) {
      purpose_.floor = repeated_points_floor(subject_.x, y_);
      model_ = network_model(*subject_.network, subject_.x, y_.cols(), options_.test_x);
    }
    follower_.emplace(model_ ? *model_ : *subject_.model, y_, options_, purpose_, execution_);
  }
  const Course& course = follower_->advance(spent + effort, pause);
  step_cost_ = course.step_cost;
  RealForecast& real = forecast_.real.emplace(answer_of(course, y_, options_, linear(), start));
  real.seconds += seconds;
  if (real.limit == RealLimit::cancelled) forecast_.limit = ForecastLimit::cancelled;
  if (real.limit != RealLimit::effort || real.diverged_at) stop();
}

double RealRun::effort_to(double step) const {
  const std::optional<RealForecast>& real = forecast_.real;
  const auto gradients = [&](double steps) {
    return gradients_for(steps, options_, y_.rows(), real && real->at_edge);
  };
  const double passed = real ? gradients(static_cast<double>(real->followed_steps)) : 0;
  return kWithTests * step_cost_ * std::max(gradients(step) - passed, 0.0);
}

void RealRun::stop() {
  follower_.reset();
  model_.reset();
}

void RealRun::add_repeats() {
  if (!forecast_.real || forecast_.real->method == RealMethod::linear) return;
  RealForecast& real = *forecast_.real;
  Network network = *subject_.network;
  ForecastOptions options = options_;
  options.at = {};
  options.test_y = {};
  real.repeats = {real.steps_to_tolerance};
  while (std::ssize(real.repeats) < options.repeats &&
         forecast_.limit != ForecastLimit::cancelled) {
    ++network.seed;
    const RealForecast run = follow_once(*network_model(network, subject_.x, y_.cols()), y_,
                                         options, linear(), {.floor = real.floor}, execution_);
    real.seconds += run.seconds;
    real.effort += run.effort;
    if (run.limit == RealLimit::cancelled) {
      forecast_.limit = ForecastLimit::cancelled;
    } else {
      real.repeats.push_back(run.steps_to_tolerance);
    }
  }
}

// A network that was not followed has the kernel's answer, whose interval depends on the horizon.
void RealRun::add_trust() {
  if (!linear_) return;
  const bool followed = forecast_.real && forecast_.real->method != RealMethod::linear;
  const RealForecast* real = followed ? &*forecast_.real : nullptr;
  // The probe knows plain descent of our own networks alone.
  forecast_.trust =
      subject_.network != nullptr && forecast_.path.empty()
          ? find_trust(*subject_.network, subject_.x, y_, options_, *linear_, real, execution_)
          : trust_from_run(real, *linear_, y_.rows());
  if (forecast_.real && !followed)
    forecast_.real->interval = linear_outlook(forecast_, options_).interval;
}

void check_model_target(const DifferentiableModel& model, MatrixView y, MatrixView test_y) {
  require_target(y, y.rows());
  require(y.rows() <= model.points(), "the target has ", y.rows(), " rows but there are ",
          model.points(), " points");
  check_test_target(test_y, model.points() - y.rows(), y.cols());
}

std::string reason_not_to_follow(const Subject& subject, MatrixView y,
                                 const ForecastOptions& options) {
  if (!options.trust) return "it was not asked for";
  if (!describes_training(options.kernel)) return "no network trains with this kernel";
  if (subject.network != nullptr && subject.network->convolution)
    return "a convolutional one is followed in Python, as from_torch(net.to_torch(shape, outputs))";
  if (options.initial_outputs.data() != nullptr) return "the initial outputs are not its own";
  return is_trainable_size(y) ? "" : "the target is too large or too small to train on";
}

Forecast forecast_without_kernel(const Subject& subject, MatrixView y,
                                 const ForecastOptions& options) {
  require_target(y, y.rows());
  require(options.snapshots.empty(),
          "snapshots are of the kernel's answer, which Adam does not have; train takes them");
  const std::string reason = reason_not_to_follow(subject, y, options);
  require(reason.empty(), "no kernel describes Adam, so only the real network can answer, but ",
          reason);
  return {.status = ForecastStatus::none,
          .learning_rate = options.learning_rate.value_or(kAdamRate),
          .epoch_steps = Batches(y, options.batch_size, options.loss).count()};
}

RealForecast follow(const DifferentiableModel& model, MatrixView y, const ForecastOptions& options,
                    const Execution& execution) {
  check_options(options);
  check_model_target(model, y, options.test_y);
  return follow_once(model, y, with_one_goal(options, y), nullptr, {}, execution);
}

void add_real(const Subject& subject, MatrixView y, const ForecastOptions& options,
              Forecast& forecast, const Execution& execution) {
  forecast.why_no_real = reason_not_to_follow(subject, y, options);
  if (!forecast.why_no_real.empty()) return;
  unless_cancelled(forecast, [&] {
    if (options.on_kernel_answer && forecast.status != ForecastStatus::none)
      options.on_kernel_answer(forecast);
    RealRun run(subject, y, options, Wanted::everything, forecast, execution);
    run.advance(options.effort);
    run.stop();
    if (options.repeats > 1) run.add_repeats();
    run.add_trust();
  });
  if (!forecast.real) forecast.why_no_real = "the forecast was interrupted";
}

}  // namespace tangentia
