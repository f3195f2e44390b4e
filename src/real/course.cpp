#include "real/course.hpp"

#include <chrono>

#include "backend/cpu/parallel.hpp"
#include "train/trainee.hpp"

namespace tangentia {
namespace {

// Samples of the residual, and of the test residual, lie this factor of their step apart.
constexpr double kSampleFactor = 1.01;
constexpr double kTestFactor = 1.06;
// Tests take at most this share of the effort that is spent, unless the user chose their steps.
constexpr double kTestShare = 0.25;
// The best stop stands once the steps have grown by this factor without a better one.
constexpr double kPatience = 4;
// A network is memorising once its residual is this share of its best test residual.
constexpr double kMemorising = 0.5;
// Where the tolerance lies below the floor, the run ends within this factor of that.
constexpr double kNearFloor = 1.05;
// Plateaus that a network later leaves change by far more than this share.
constexpr double kStalledChange = 1e-7;
constexpr double kLeastStalledSteps = 1000;
// Leaps have gone astray if the residual's centre rises to this many times its least.
constexpr double kAstray = 3;
// If the edge comes before this step, leaps have saved little. A run that can afford this many
// gradients then trains from the start, which keeps it exact for longer.
constexpr double kEarlyEdge = 600;
constexpr double kAmpleGradients = 7000;

std::unique_ptr<Trainee> trainee_for(const DifferentiableModel& model, MatrixView y,
                                     const ForecastOptions& options, const Execution& execution) {
  const TrainOptions training{.learning_rate = options.learning_rate,
                              .tolerance = options.tolerance,
                              .loss = options.loss,
                              .momentum = options.momentum,
                              .precision = options.precision,
                              .test_y = options.test_y};
  check_training(y, model.points() - y.rows(), training);
  return model.trainee(y, training, execution);
}

// One pass from the initial weights.
class Attempt {
 public:
  Attempt(const DifferentiableModel& model, MatrixView y, const ForecastOptions& options,
          const Purpose& purpose, const Execution& execution)
      : options_(options),
        execution_(execution),
        purpose_(purpose),
        trainee_(trainee_for(model, y, options, execution)),
        watch_(norm(y)),
        test_cost_(static_cast<double>(options.test_y.rows()) / static_cast<double>(2 * y.rows())),
        chosen_(options.at) {
    course_.floor = purpose.floor;
    std::ranges::sort(chosen_);
    last_step_ = static_cast<double>(std::max(options.steps, chosen_.empty() ? 0 : chosen_.back()));
  }

  /// It leaps only after `plain_steps`, and takes the effort that is left after `spent` gradients.
  /// Returns the step at which the leaps went astray, if they did.
  std::optional<double> run(double plain_steps, double spent) {
    spent_ = spent;
    const Objective* objective = &timed([&]() -> auto& { return trainee_->differentiate(); });
    course_.step_cost = trainee_->plan().step_seconds;
    const bool by_clock = course_.step_cost == 0;
    if (by_clock) course_.step_cost = seconds_;
    Daring daring = Daring::within(affordable(), course_.step_cost);
    daring.plain_steps = std::max(daring.plain_steps, plain_steps);
    Leaps leaps(trainee_->plan().rate, options_.momentum, daring);
    for (;;) {
      ++spent_;
      course_.seconds_per_step = seconds_ / static_cast<double>(++course_.gradients);
      if (by_clock) course_.step_cost = course_.seconds_per_step;
      watch_.see(objective->residuals().values(), leaps.step(), leaps.span());
      const bool is_early_edge = plain_steps == 0 && leaps.has_leaped() &&
                                 leaps.has_reached_edge() && leaps.step() < kEarlyEdge &&
                                 affordable() > kAmpleGradients;
      if (is_early_edge || is_astray(leaps)) return leaps.step();
      if (course_.diverged = has_diverged(); course_.diverged || !look(leaps)) return std::nullopt;
      trainee_->retune(leaps.next(watch_));
      objective = &timed([&]() -> auto& {
        trainee_->descend();
        return trainee_->differentiate();
      });
    }
  }

  [[nodiscard]] double spent() const { return spent_; }
  [[nodiscard]] double affordable() const { return options_.effort / course_.step_cost; }
  [[nodiscard]] Course& course() { return course_; }

 private:
  const Objective& timed(const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    const Objective& objective = work();
    seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return objective;
  }

  [[nodiscard]] bool has_diverged() const {
    const double first = course_.samples.empty() ? 1 : course_.samples[0].residual;
    const double ceiling = course_.samples.empty() ? HUGE_VAL : kDivergence * std::max(first, 1.0);
    return !(std::sqrt(watch_.whole()) < ceiling);
  }

  bool is_astray(const Leaps& leaps) {
    least_centre_ = leaps.is_leaping() ? std::min(least_centre_, watch_.centre()) : HUGE_VAL;
    return leaps.has_leaped() &&
           (has_diverged() || watch_.centre() > square(kAstray) * least_centre_);
  }

  // Records what is due, and says whether to go on.
  bool look(const Leaps& leaps) {
    const double step = leaps.step();
    const double residual = std::sqrt(watch_.whole());
    least_ = std::min(least_, leaps.trough(watch_));
    const bool reaches = !course_.reached && options_.tolerance > 0 && least_ <= options_.tolerance;
    if (reaches) course_.reached = step;
    course_.is_fitted = !seeks_tolerance() && residual < purpose_.floor + options_.accuracy / 10;
    course_.at_edge = leaps.has_reached_edge();
    if (!leaps.has_leaped()) course_.exact_steps = step;
    const Index passed =
        std::ranges::upper_bound(chosen_, static_cast<Index>(step)) - chosen_.begin();
    const bool is_chosen = std::exchange(passed_, passed) < passed;

    if (spent_ >= affordable()) course_.limit = RealLimit::effort;
    if (!keep_going(execution_, "real network", progress())) course_.limit = RealLimit::cancelled;
    const bool must_end =
        course_.limit != RealLimit::none || course_.is_fitted || step >= last_step_;
    if (!must_end && !reaches && !is_chosen && step > 0 &&
        step < kSampleFactor * course_.last_step())
      return true;

    course_.samples.push_back({step, residual, least_});
    if (reaches || !course_.reached)
      course_.uncertainty = leaps.uncertainty(watch_, course_.slope());
    course_.stalled = has_stalled();
    if (options_.test_y.rows() > 0) test(step, must_end || is_chosen);
    const bool is_curious = purpose_.is_curious && purpose_.is_curious(step, residual);
    if (course_.is_fitted || course_.stalled || is_answered(step)) {
      if (course_.limit == RealLimit::effort) course_.limit = RealLimit::none;
      return !must_end && !course_.stalled && is_curious;
    }
    if (step >= last_step_) course_.limit = RealLimit::steps;
    return !must_end;
  }

  [[nodiscard]] bool seeks_tolerance() const {
    return !course_.reached && options_.tolerance > purpose_.floor;
  }

  [[nodiscard]] bool has_stalled() const {
    const auto [step, residual, least] = course_.samples.back();
    const auto is_same = [&](double earlier) {
      return std::abs(course_.at(earlier).residual - residual) < kStalledChange * residual;
    };
    return step > kLeastStalledSteps && is_same(step / 4) && is_same(step / 2) && !is_same(0);
  }

  [[nodiscard]] bool is_answered(double step) const {
    if (seeks_tolerance()) return false;
    if (step >= last_step_) return true;
    if (passed_ < std::ssize(chosen_)) return false;
    if (!course_.tested.empty() && step < kPatience * best_.step) return false;
    // A test residual can rest on a plateau, so it takes a network that is memorising to end that.
    if (purpose_.best_alone) return least_ < kMemorising * best_.residual;
    if (options_.tolerance == 0) return !chosen_.empty();
    return course_.reached || least_ < kNearFloor * purpose_.floor;
  }

  void test(double step, bool is_needed) {
    std::vector<Course::Tested>& tested = course_.tested;
    if (!is_needed && step > 0 &&
        (step < kTestFactor * tested.back().step ||
         test_cost_ * static_cast<double>(tested.size()) > kTestShare * spent_ + 8))
      return;
    const Fit fit = fit_of(trainee_->test_outputs(), options_.test_y, options_.loss);
    spent_ += test_cost_;
    if (!std::isfinite(fit.residual)) return;
    if (tested.empty() || fit.residual < best_.residual - options_.accuracy / 10)
      best_ = {step, fit.residual};
    tested.push_back({step, fit.residual, fit.accuracy});
  }

  [[nodiscard]] double progress() const {
    if (course_.samples.empty()) return 0;
    const double first = course_.samples[0].residual;
    const double way =
        seeks_tolerance() ? std::log(first / least_) / std::log(first / options_.tolerance) : 0;
    return std::max({spent_ / affordable(), square(way), course_.last_step() / last_step_});
  }

  const ForecastOptions& options_;
  const Execution& execution_;
  const Purpose& purpose_;
  std::unique_ptr<Trainee> trainee_;
  ResidualWatch watch_;
  double test_cost_;  ///< In gradients, as is `spent_`.
  std::vector<Index> chosen_;
  Index passed_ = 0;
  double last_step_ = 0;

  Course course_;
  Course::Tested best_;
  double least_ = HUGE_VAL;
  double least_centre_ = HUGE_VAL;
  double spent_ = 0;
  double seconds_ = 0;
};

}  // namespace

Course::Sample Course::at(double step) const {
  return interpolated(samples, step, {&Sample::residual, &Sample::least});
}

double Course::slope() const {
  constexpr double kFlattest = 0.02;
  const double fall = at(last_step() / 2).least / samples.back().least;
  return fall > 1 ? std::max(std::log2(fall), kFlattest) : kFlattest;
}

// Leaps that go astray give way to training: first until well past that step, and then throughout.
Course follow_course(const DifferentiableModel& model, MatrixView y, const ForecastOptions& options,
                     const Purpose& purpose, const Execution& execution) {
  double plain_steps = 0;
  double spent = 0;
  for (Index gradients = 0;;) {
    Attempt attempt(model, y, options, purpose, execution);
    const std::optional<double> astray = attempt.run(plain_steps, spent);
    Course& course = attempt.course();
    gradients = course.gradients += gradients;
    spent = attempt.spent();
    course.effort = spent * course.step_cost;
    if (!astray) return std::move(course);
    plain_steps = plain_steps > 0 ? HUGE_VAL : 1.5 * *astray;
    if (attempt.affordable() - spent < 2 * *astray) {
      course.limit = RealLimit::effort;
      course.at_edge = true;
      return std::move(course);
    }
  }
}

}  // namespace tangentia
