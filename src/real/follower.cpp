#include "real/follower.hpp"

#include <chrono>

#include "backend/cpu/parallel.hpp"
#include "dynamics/path.hpp"
#include "dynamics/schedule.hpp"
#include "real/batch_watch.hpp"
#include "real/leaps.hpp"
#include "real/test_watch.hpp"
#include "train/goal.hpp"
#include "train/trainee.hpp"

namespace tangentia {
namespace {

// Samples of the residual lie this factor of their step apart.
constexpr double kSampleFactor = 1.01;
// Mini-batches are checked on all points for this much effort, and then for this share of it.
constexpr double kFreeSeconds = 0.1;
constexpr double kCheckShare = 0.25;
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
// Within this factor of the goal, mini-batches are checked on all points wherever training would.
constexpr double kNearGoal = 2;
// A residual seldom falls faster than the step to the power of minus this.
constexpr double kSteepestFall = 1.5;

TrainOptions training_for(const ForecastOptions& options) {
  return {.learning_rate = options.learning_rate,
          .steps = options.steps,
          .tolerance = options.tolerance,
          .target_loss = options.target_loss,
          .at = options.at,
          .loss = options.loss,
          .optimizer = options.optimizer,
          .momentum = options.momentum,
          .batch_size = options.batch_size,
          .precision = options.precision,
          .test_y = options.test_y,
          .weight_decay = options.weight_decay,
          .schedule = options.schedule,
          .warmup = options.warmup};
}

std::unique_ptr<Trainee> trainee_for(const DifferentiableModel& model, MatrixView y,
                                     const TrainOptions& training, const Execution& execution) {
  check_training(y, model.points() - y.rows(), training);
  return model.trainee(y, training, execution);
}

}  // namespace

// One pass from the initial weights.
class Attempt {
 public:
  Attempt(const DifferentiableModel& model, MatrixView y, const ForecastOptions& options,
          const Purpose& purpose, const Execution& execution)
      : options_(options),
        execution_(execution),
        purpose_(purpose),
        trainee_(trainee_for(model, y, training_for(options), execution)),
        goal_(y, training_for(options)),
        schedule_(options),
        watch_(norm(y)),
        points_(y.rows()),
        whole_cost_(1 / (2 * trainee_->plan().step_share)),
        tests_(options, purpose.best_alone, points_, whole_cost_),
        chosen_(options.at),
        batch_(&timed([&]() -> auto& { return trainee_->differentiate(); })) {
    course_.floor = purpose.floor;
    course_.decay_rate = trainee_->plan().rate * options.weight_decay / (1 - options.momentum);
    course_.is_noisy = !is_full_batch();
    // A model's first pass may compile it, or find cold caches, and would make the leaps too bold.
    if (is_by_clock() && can_leap(options, points_)) {
      seconds_ = 0;
      timed([&]() -> auto& { return trainee_->differentiate(); });
    }
    course_.step_cost = is_by_clock() ? seconds_ : trainee_->plan().step_seconds;
    std::ranges::sort(chosen_);
    course_.samples.reserve(chosen_.size() + 1);
    last_step_ = static_cast<double>(std::max(options.steps, chosen_.empty() ? 0 : chosen_.back()));
    if (can_leap(options, points_)) leap_after(0);
  }

  /// Takes over the work that an earlier attempt has spent, and leaps only after `plain_steps`.
  void resume(Index gradients, double spent, double plain_steps) {
    course_.gradients = gradients;
    spent_ = spent;
    leap_after(plain_steps);
    is_first_ = false;
  }

  /// Returns the step at which the leaps went astray, if they did.
  std::optional<double> run(double effort, double pause) {
    effort_ = effort;
    pause_ = pause;
    course_.limit = RealLimit::none;
    for (;;) {
      if (taken_ > 0) descend();
      ++spent_;
      ++course_.gradients;
      course_.seconds_per_step = seconds_ / static_cast<double>(++taken_);
      if (is_by_clock()) course_.step_cost = course_.seconds_per_step;
      residual_ = goal_.residual_of(*batch_);
      if (leaps_) {
        watch_.see(batch_->residuals().values(), step(), leaps_->span());
        if (is_astray(*leaps_)) return step();
      }
      if (course_.diverged = has_diverged(); course_.diverged || !look()) return std::nullopt;
    }
  }

  /// In gradients.
  [[nodiscard]] double left(double effort) const { return effort / course_.step_cost - spent_; }
  [[nodiscard]] Course& course() {
    course_.effort = spent_ * course_.step_cost;
    return course_;
  }

 private:
  [[nodiscard]] bool is_by_clock() const { return trainee_->plan().step_seconds == 0; }
  [[nodiscard]] bool is_full_batch() const { return trainee_->plan().batch_size == points_; }
  [[nodiscard]] bool keeps_loss() const { return options_.loss == Loss::cross_entropy; }
  [[nodiscard]] double step() const {
    return leaps_ ? leaps_->step() : static_cast<double>(taken_ - 1);
  }
  [[nodiscard]] double planned_gradients() const { return options_.effort / course_.step_cost; }

  void leap_after(double plain_steps) {
    Daring daring = Daring::within(planned_gradients(), course_.step_cost);
    daring.plain_steps = std::max(daring.plain_steps, plain_steps);
    leaps_.emplace(trainee_->plan().rate, options_.momentum, daring);
  }

  const Objective& timed(const auto& work) {
    const auto start = std::chrono::steady_clock::now();
    const Objective& objective = work();
    seconds_ += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return objective;
  }

  void descend() {
    const double from = step();
    if (leaps_) trainee_->retune(leaps_->next(watch_));
    const double share = schedule_.mean_share(from, leaps_ ? step() : from + 1);
    batch_ = &timed([&]() -> auto& {
      trainee_->descend(share);
      return trainee_->differentiate();
    });
  }

  [[nodiscard]] bool has_diverged() const {
    const double first = course_.samples.empty() ? 1 : course_.samples[0].residual;
    const double ceiling = course_.samples.empty() ? HUGE_VAL : kDivergence * std::max(first, 1.0);
    return !(residual_ < ceiling);
  }

  bool is_astray(const Leaps& leaps) {
    least_centre_ = leaps.is_leaping() ? std::min(least_centre_, watch_.centre()) : HUGE_VAL;
    const bool is_early_edge = is_first_ && leaps.has_reached_edge() && leaps.step() < kEarlyEdge &&
                               planned_gradients() > kAmpleGradients;
    return leaps.has_leaped() &&
           (is_early_edge || has_diverged() || watch_.centre() > square(kAstray) * least_centre_);
  }

  // Returns whether the goal is met.
  bool see_full_batch() {
    const double level =
        level_of(residual_, options_.target_loss > 0 ? batch_->loss() : 0, options_);
    const double dip =
        leaps_ && residual_ > 0 ? leaps_->trough(watch_) / std::sqrt(watch_.whole()) : 1;
    least_ = std::min(least_, dip * level);
    course_.is_fitted = is_fitted(residual_);
    return least_ <= goal_of(options_);
  }

  // The same. Where it matters or costs little, it leaves all points in `whole_`.
  bool see_mini_batch(bool is_needed) {
    recent_.see(*batch_, residual_, step(), keeps_loss());
    least_ = level_of(recent_.fit().residual, recent_.fit().loss, options_);
    const bool looks = goal_.looks(taken_ - 1, *batch_, residual_);
    const bool is_near = seeks_goal() && least_ < kNearGoal * goal_of(options_);
    const bool is_cheap =
        whole_cost_ * wholes_ < kCheckShare * spent_ + kFreeSeconds / course_.step_cost;
    if (!is_needed && !(looks && (is_near || is_cheap) && step() >= soonest_goal_)) return false;
    whole_ = &trainee_->whole();
    ++wholes_;
    spent_ += whole_cost_;
    const double residual = goal_.residual_of(*whole_);
    course_.is_fitted = is_fitted(residual);
    if (purpose_.checks_seldom && !goal_.is_met(*whole_, residual)) {
      course_.unchecked_from = step() + 1;
      const double excess = level_of(residual, whole_->loss(), options_) / goal_of(options_);
      soonest_goal_ = step() * std::min(std::pow(excess, 1 / kSteepestFall), 2.0);
    }
    return looks && goal_.is_met(*whole_, residual);
  }

  // A softmax goes on sharpening, and weight decay or Adam may undo a fit.
  [[nodiscard]] bool is_fitted(double residual) const {
    return !seeks_goal() && !keeps_loss() && options_.weight_decay == 0 &&
           options_.optimizer == Optimizer::gd &&
           residual < purpose_.floor + options_.accuracy / 10;
  }

  [[nodiscard]] Course::Sample sample() const {
    const Fit fit = whole_ == nullptr ? recent_.fit()
                    : keeps_loss()    ? whole_->fit()
                                      : Fit{goal_.residual_of(*whole_)};
    return {step(),
            fit.residual,
            least_,
            fit.loss,
            fit.accuracy.value_or(0),
            whole_ == nullptr ? recent_.error() : 0};
  }

  // Records what is due, and says whether to go on.
  bool look() {
    const double now = step();
    course_.at_edge = leaps_ && leaps_->has_reached_edge();
    if (!leaps_ || !leaps_->has_leaped()) course_.exact_steps = now;
    const Index passed =
        std::ranges::upper_bound(chosen_, static_cast<Index>(now)) - chosen_.begin();
    const bool is_chosen = std::exchange(passed_, passed) < passed;
    if (left(effort_) <= 0 || now >= pause_) course_.limit = RealLimit::effort;
    if (!keep_going(execution_, "real network", progress())) course_.limit = RealLimit::cancelled;
    bool must_end = course_.limit != RealLimit::none || now >= last_step_;

    whole_ = is_full_batch() ? batch_ : nullptr;
    const bool meets =
        is_full_batch() ? see_full_batch() : see_mini_batch(must_end || is_chosen || now == 0);
    const bool reaches = meets && !course_.reached && goal_of(options_) > 0;
    if (reaches) course_.reached = now;
    must_end |= course_.is_fitted;
    if (!must_end && !reaches && !is_chosen && now > 0 &&
        now < kSampleFactor * course_.last_step() && (is_full_batch() || whole_ == nullptr))
      return true;

    const Course::Sample taken = sample();
    if (course_.diverged = now > 0 && !std::isfinite(taken.residual + taken.loss); course_.diverged)
      return false;
    course_.samples.push_back(taken);
    if (leaps_ && (reaches || !course_.reached))
      course_.uncertainty = leaps_->uncertainty(watch_, course_.slope());
    course_.stalled = has_stalled();
    if (must_end || is_chosen || tests_.is_due(now, spent_))
      spent_ += tests_.see(now, *trainee_, whole_, course_);
    const bool is_curious = purpose_.is_curious && purpose_.is_curious(now, taken.residual);
    if (course_.is_fitted || course_.stalled || is_answered(now)) {
      if (course_.limit == RealLimit::effort) course_.limit = RealLimit::none;
      return !must_end && !course_.stalled && is_curious;
    }
    if (now >= last_step_) course_.limit = RealLimit::steps;
    return !must_end;
  }

  [[nodiscard]] bool seeks_goal() const {
    return !course_.reached && (options_.target_loss > 0 || options_.tolerance > purpose_.floor);
  }

  [[nodiscard]] bool has_stalled() const {
    const double step = course_.last_step();
    const double residual = course_.samples.back().residual;
    const auto is_same = [&](double earlier) {
      return std::abs(course_.at(earlier).residual - residual) < kStalledChange * residual;
    };
    const bool is_moving =
        step / 4 >= static_cast<double>(options_.warmup) && schedule_.share(step) > 0;
    return step > kLeastStalledSteps && is_moving && is_same(step / 4) && is_same(step / 2) &&
           !is_same(0);
  }

  [[nodiscard]] bool is_answered(double step) const {
    if (seeks_goal()) return false;
    if (step >= last_step_) return true;
    if (passed_ < std::ssize(chosen_)) return false;
    if (!tests_.has_best(step)) return false;
    if (purpose_.best_alone) return tests_.is_memorising(least_);
    if (goal_of(options_) == 0) return !chosen_.empty();
    return course_.reached || least_ < kNearFloor * purpose_.floor;
  }

  [[nodiscard]] double progress() const {
    if (course_.samples.empty()) return 0;
    const double first = course_.samples[0].least;
    const double way = seeks_goal() && least_ < first
                           ? std::log(first / least_) / std::log(first / goal_of(options_))
                           : 0;
    return std::max({spent_ * course_.step_cost / effort_, std::min(square(way), 1.0),
                     course_.last_step() / last_step_});
  }

  const ForecastOptions& options_;
  const Execution& execution_;
  const Purpose& purpose_;
  std::unique_ptr<Trainee> trainee_;
  Goal goal_;
  RateSchedule schedule_;
  ResidualWatch watch_;
  BatchWatch recent_;
  std::optional<Leaps> leaps_;
  bool is_first_ = true;
  Index points_;
  double whole_cost_;  // In gradients, as is `spent_`.
  TestWatch tests_;
  std::vector<Index> chosen_;
  Index passed_ = 0;
  double last_step_ = 0;
  double effort_ = 0;
  double pause_ = 0;

  Course course_;
  double residual_ = 0;  // Of the last batch.
  double least_ = HUGE_VAL;
  double least_centre_ = HUGE_VAL;
  Index taken_ = 0;
  double wholes_ = 0;
  double soonest_goal_ = 0;
  double spent_ = 0;
  double seconds_ = 0;
  const Objective* batch_;
  const Objective* whole_ = nullptr;  // All points at this step, if they were looked at.
};

Follower::Follower(const DifferentiableModel& model, MatrixView y, const ForecastOptions& options,
                   const Purpose& purpose, const Execution& execution)
    : begin_([&, y] { return std::make_unique<Attempt>(model, y, options, purpose, execution); }),
      attempt_(begin_()) {}

Follower::~Follower() = default;

// Leaps that go astray give way to training: first until well past that step, and then throughout.
const Course& Follower::advance(double effort, double pause) {
  if (!astray_) astray_ = attempt_->run(effort, pause);
  while (astray_ && attempt_->left(effort) >= 2 * *astray_) {
    plain_steps_ = plain_steps_ > 0 ? HUGE_VAL : 1.5 * *astray_;
    const Index gradients = attempt_->course().gradients;
    const double spent = -attempt_->left(0);
    attempt_.reset();
    attempt_ = begin_();
    attempt_->resume(gradients, spent, plain_steps_);
    astray_ = attempt_->run(effort, pause);
  }
  Course& course = attempt_->course();
  if (astray_) {
    course.limit = RealLimit::effort;
    course.at_edge = true;
  }
  return course;
}

}  // namespace tangentia
