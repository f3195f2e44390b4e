#include "tangentia/train.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "dynamics/schedule.hpp"
#include "tangentia/differentiable.hpp"
#include "train/goal.hpp"
#include "train/trainee.hpp"

namespace tangentia {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Index kMostRestarts = 20;
// The first steps run on cold caches; the fastest of this many sets the pace.
constexpr Index kPaceSteps = 4;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::vector<Index> sorted(std::vector<Index> steps) {
  std::ranges::sort(steps);
  return steps;
}

bool is_finite(const Weights& weights) {
  return std::ranges::all_of(weights, [](const LayerWeights& layer) {
    return std::isfinite(norm(layer.weights) + norm(layer.bias));
  });
}

class Run {
 public:
  Run(const DifferentiableModel& model, MatrixView y, const TrainOptions& options,
      const Execution& execution)
      : options_(options),
        execution_(execution),
        trainee_(model.trainee(y, options, execution)),
        points_(y.rows()),
        target_norm_(norm(y)),
        goal_(y, options),
        snapshot_steps_(sorted(options.snapshots)),
        result_{.learning_rate = trainee_->plan().rate,
                .engine = trainee_->plan().engine,
                .precision = trainee_->plan().precision} {}

  Training to_the_end() && {
    const RateSchedule schedule(options_);
    double seconds = 0;
    double pace = HUGE_VAL;
    for (Index& step = result_.steps;; ++step) {
      const Clock::time_point start = Clock::now();
      const Objective& batch = trainee_->differentiate();
      double spent = seconds_since(start);
      if (const std::optional<StopReason> stop = look(batch)) {
        result_.stop = *stop;
        result_.seconds_per_step = step > 0 ? seconds / static_cast<double>(step) : spent;
        break;
      }
      const Clock::time_point resumed = Clock::now();
      trainee_->descend(schedule.share(static_cast<double>(step)));
      spent += seconds_since(resumed);
      seconds += spent;
      pace = std::min(pace, spent);
      if (step + 1 == kPaceSteps && options_.on_pace) options_.on_pace(pace);
    }
    finish();
    return std::move(result_);
  }

 private:
  // Records what is due at the current step, and says whether to stop there.
  std::optional<StopReason> look(const Objective& batch) {
    const Index step = result_.steps;
    double residual = goal_.residual_of(batch);
    if (step == 0) ceiling_ = kDivergence * std::max(residual, 1.0);
    if (!(residual < ceiling_)) return StopReason::diverged;

    const bool on_curve = goal_.is_on_curve(step);
    const bool is_whole = batch.size() == points_;
    const bool last = step == options_.steps;
    const double done = static_cast<double>(step) / static_cast<double>(options_.steps + 1);
    const bool cancelled = !keep_going(execution_, "training", done);
    if (std::ranges::binary_search(snapshot_steps_, step)) take_snapshot();
    if (!goal_.looks(step, batch, residual) && !last && !cancelled) return std::nullopt;

    const Objective& whole = trainee_->whole();
    if (!is_whole) residual = goal_.residual_of(whole);
    if (!(residual < ceiling_)) return StopReason::diverged;
    result_.peak_residual = std::max(result_.peak_residual, residual);
    if (goal_.meets_tolerance(residual)) result_.steps_to_tolerance = step;
    follow_components(whole);
    std::optional<StopReason> stop;
    if (cancelled) stop = StopReason::cancelled;
    if (last) stop = StopReason::out_of_steps;
    if (goal_.is_met(whole, residual)) stop = StopReason::converged;
    if (!on_curve && !stop) return std::nullopt;

    const std::optional<Reading> reading = read(whole);
    if (!reading) return StopReason::diverged;
    if (on_curve || options_.at.empty()) result_.curve.push_back(*reading);
    if (stop) result_.last = reading;
    if (stop && std::ranges::binary_search(snapshot_steps_, kMaxSteps) &&
        !std::ranges::binary_search(snapshot_steps_, step))
      take_snapshot();
    return stop;
  }

  void follow_components(const Objective& whole) {
    if (options_.components.empty()) return;
    const Matrix residuals = transposed(whole.residuals());
    components_.clear();
    for (const Matrix& meter : options_.components) {
      double squares = 0;
      for (Index j = 0; j < meter.rows(); ++j) {
        for (Index c = 0; c < residuals.rows(); ++c)
          squares += square(dot(meter.row(j), residuals.row(c)));
      }
      components_.push_back(std::sqrt(squares * static_cast<double>(points_)) / target_norm_);
    }
    if (result_.steps == 0) initial_components_ = components_;
    result_.component_steps.resize(components_.size());
    const double share = component_tolerance(options_.tolerance);
    for (std::size_t i = 0; i < components_.size(); ++i) {
      if (!result_.component_steps[i] && components_[i] <= share * initial_components_[i]) {
        result_.component_steps[i] = result_.steps;
      }
    }
  }

  // Nothing, if a number has overflowed.
  [[nodiscard]] std::optional<Reading> read(const Objective& whole) const {
    Reading reading{.step = result_.steps, .fit = whole.fit(), .components = components_};
    if (options_.test_y.rows() > 0) {
      reading.test = fit_of(trainee_->test_outputs(), options_.test_y, options_.loss);
      if (!std::isfinite(reading.test->loss)) return std::nullopt;
    }
    if (options_.monitors.any()) {
      const Weights weights = trainee_->weights();
      if (!is_finite(weights)) return std::nullopt;
      trainee_->monitor(weights, reading);
    }
    if (!std::isfinite(reading.fit.loss)) return std::nullopt;
    return reading;
  }

  void take_snapshot() { result_.snapshots.push_back({result_.steps, trainee_->test_outputs()}); }

  void finish() {
    if (!result_.last) return;
    result_.weights = trainee_->weights();
    if (is_finite(result_.weights)) {
      result_.last->distance = trainee_->distance(result_.weights);
      return;
    }
    result_.stop = StopReason::diverged;
    result_.weights.clear();
    result_.last.reset();
  }

  const TrainOptions& options_;
  const Execution& execution_;
  std::unique_ptr<Trainee> trainee_;
  Index points_;
  double target_norm_;
  Goal goal_;
  std::vector<Index> snapshot_steps_;
  Vector components_;
  Vector initial_components_;
  double ceiling_ = 0;
  Training result_;
};

}  // namespace

Index steps_to_cover(const TrainOptions& options) {
  Index steps = options.steps;
  for (const std::vector<Index>* list : {&options.at, &options.snapshots}) {
    for (const Index step : *list) steps = std::max(steps, step == kMaxSteps ? 0 : step);
  }
  return steps;
}

Training train(const DifferentiableModel& model, MatrixView y, const TrainOptions& options,
               const Execution& execution) {
  require(y.rows() <= model.points(), "the target has ", y.rows(), " rows but there are ",
          model.points(), " points");
  check_training(y, model.points() - y.rows(), options);
  Training result = Run(model, y, options, execution).to_the_end();
  if (options.learning_rate || result.stop != StopReason::diverged) return result;
  // The initial kernel cannot show every way in which a real network leaves it.
  TrainOptions slower = options;
  slower.on_pace = nullptr;
  for (Index restarts = 1; result.stop == StopReason::diverged && restarts <= kMostRestarts;
       ++restarts) {
    slower.learning_rate = result.learning_rate / 4;
    result = Run(model, y, slower, execution).to_the_end();
    result.restarts = restarts;
  }
  return result;
}

}  // namespace tangentia
