#include "tangentia/train.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "base/parallel.hpp"
#include "base/vectors.hpp"
#include "model/encoding.hpp"
#include "train/monitors.hpp"
#include "train/trainee.hpp"

namespace tangentia {
namespace {

using Clock = std::chrono::steady_clock;

constexpr double kDivergence = 1e15;
constexpr Index kMostRestarts = 20;
// The first steps run on cold caches; the fastest of this many sets the pace.
constexpr Index kPaceSteps = 4;
// With mini-batches, checks of all points are at least this share of the steps so far apart.
constexpr Index kCheckShare = 20;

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
  Run(const Network& network, MatrixView x, MatrixView y, const TrainOptions& options,
      const Execution& execution)
      : options_(options),
        execution_(execution),
        plan_(plan_training(network, x, y, options, execution)),
        trainee_(make_trainee(network, x, y, plan_, options, execution.threads)),
        monitor_(network, plan_.initial, x, options.monitors, execution.threads),
        points_(x.rows()),
        target_norm_(norm(y)),
        probes_(options.test_x.rows() > 0 ? options.test_x : x),
        curve_steps_(sorted(options.at.empty() ? log_spaced_steps(options.steps) : options.at)),
        snapshot_steps_(sorted(options.snapshots)),
        result_{.learning_rate = plan_.rate, .engine = plan_.engine, .precision = plan_.precision} {
    if (options.test_y.rows() == 0 && options.snapshots.empty()) return;
    probe_baseline_ = network.start == Start::zero ? trainee_->outputs(probes_)
                                                   : Matrix(probes_.rows(), y.cols());
  }

  Training to_the_end() && {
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
      trainee_->descend();
      spent += seconds_since(resumed);
      seconds += spent;
      pace = std::min(pace, spent);
      if (step + 1 == kPaceSteps && options_.on_pace) options_.on_pace(pace);
    }
    finish();
    return std::move(result_);
  }

 private:
  // For a mini-batch, an estimate.
  [[nodiscard]] double residual_of(const Objective& points) const {
    const double share = static_cast<double>(points.size()) / static_cast<double>(points_);
    return norm(points.residuals()) / (target_norm_ * std::sqrt(share));
  }

  [[nodiscard]] bool meets_tolerance(double residual) const {
    return options_.tolerance > 0 && residual <= options_.tolerance;
  }

  [[nodiscard]] bool meets_goal(const Objective& points, double residual) const {
    return meets_tolerance(residual) ||
           (options_.target_loss > 0 && points.loss() <= options_.target_loss);
  }

  // Records what is due at the current step, and says whether to stop there.
  std::optional<StopReason> look(const Objective& batch) {
    const Index step = result_.steps;
    double residual = residual_of(batch);
    if (step == 0) ceiling_ = kDivergence * std::max(residual, 1.0);
    if (!(residual < ceiling_)) return StopReason::diverged;

    const bool on_curve = std::ranges::binary_search(curve_steps_, step);
    const bool promising = meets_goal(batch, residual);
    const bool is_whole = batch.size() == points_;
    const bool last = step == options_.steps;
    const double done = static_cast<double>(step) / static_cast<double>(options_.steps + 1);
    const bool cancelled = !keep_going(execution_, "training", done);
    if (std::ranges::binary_search(snapshot_steps_, step)) take_snapshot();
    if (!is_whole && step > 0 && !on_curve && !last && !cancelled &&
        !(promising && step >= next_check_)) {
      return std::nullopt;
    }

    const Objective& whole = trainee_->whole();
    next_check_ = step + 1 + step / kCheckShare;
    if (!is_whole) residual = residual_of(whole);
    if (!(residual < ceiling_)) return StopReason::diverged;
    result_.peak_residual = std::max(result_.peak_residual, residual);
    if (meets_tolerance(residual)) result_.steps_to_tolerance = step;
    follow_components(whole);
    std::optional<StopReason> stop;
    if (cancelled) stop = StopReason::cancelled;
    if (last) stop = StopReason::out_of_steps;
    if (meets_goal(whole, residual)) stop = StopReason::converged;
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
      Objective test(options_.loss, Matrix(options_.test_y), probe_baseline_);
      test.differentiate(0, trainee_->outputs(probes_).view());
      reading.test = test.fit();
      if (!std::isfinite(reading.test->loss)) return std::nullopt;
    }
    if (monitor_.is_active()) {
      const Weights weights = trainee_->weights();
      if (!is_finite(weights)) return std::nullopt;
      monitor_.read(weights, reading);
    }
    if (!std::isfinite(reading.fit.loss)) return std::nullopt;
    return reading;
  }

  void take_snapshot() {
    Matrix outputs = trainee_->outputs(probes_);
    add_scaled(outputs.values(), -1, probe_baseline_.values());
    result_.snapshots.push_back({result_.steps, std::move(outputs)});
  }

  void finish() {
    if (!result_.last) return;
    result_.weights = trainee_->weights();
    if (is_finite(result_.weights)) {
      result_.last->distance = distance_moved(plan_.initial, result_.weights);
      return;
    }
    result_.stop = StopReason::diverged;
    result_.weights.clear();
    result_.last.reset();
  }

  const TrainOptions& options_;
  const Execution& execution_;
  Plan plan_;
  std::unique_ptr<Trainee> trainee_;
  Monitor monitor_;
  Index points_;
  double target_norm_;
  MatrixView probes_;  ///< Where snapshots and test readings are taken.
  Matrix probe_baseline_;
  std::vector<Index> curve_steps_;
  std::vector<Index> snapshot_steps_;
  Vector components_;
  Vector initial_components_;
  double ceiling_ = 0;
  Index next_check_ = 0;
  Training result_;
};

// The initial kernel cannot show every way in which a real network leaves it.
Training run_until_stable(const Network& network, MatrixView x, MatrixView y,
                          const TrainOptions& options, const Execution& execution) {
  Training result = Run(network, x, y, options, execution).to_the_end();
  if (options.learning_rate || result.stop != StopReason::diverged) return result;
  TrainOptions slower = options;
  slower.on_pace = nullptr;
  for (Index restarts = 1; result.stop == StopReason::diverged && restarts <= kMostRestarts;
       ++restarts) {
    slower.learning_rate = result.learning_rate / 4;
    result = Run(network, x, y, slower, execution).to_the_end();
    result.restarts = restarts;
  }
  return result;
}

}  // namespace

Index steps_to_cover(const TrainOptions& options) {
  Index steps = options.steps;
  for (const std::vector<Index>* list : {&options.at, &options.snapshots}) {
    for (const Index step : *list) steps = std::max(steps, step == kMaxSteps ? 0 : step);
  }
  return steps;
}

Training train(const Network& network, MatrixView x, MatrixView y, const TrainOptions& options,
               const Execution& execution) {
  if (!has_encoding(network)) return run_until_stable(network, x, y, options, execution);
  TrainOptions encoded = options;
  const Matrix test_x = options.test_x.rows() > 0 ? encode(network, options.test_x) : Matrix();
  encoded.test_x = test_x;
  return train(without_encoding(network), encode(network, x), y, encoded, execution);
}

}  // namespace tangentia
