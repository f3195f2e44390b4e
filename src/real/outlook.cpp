#include "real/outlook.hpp"

#include <numbers>
#include <ranges>

#include "core/numbers.hpp"
#include "dynamics/path.hpp"
#include "dynamics/schedule.hpp"
#include "real/leaps.hpp"
#include "tangentia/verify.hpp"

namespace tangentia {
namespace {

// Curves flatten more than their last doubling shows, and most where a swing holds them up. With
// mini-batches, a lucky dip makes up for that.
constexpr double kSlowing = 1.1;
constexpr double kEdgeSlowing = 1.3;
// Of an estimated span of steps, in logarithms, the truth took between these shares in nine of ten
// runs that were cut short.
constexpr double kShortestShare = 0.55;
constexpr double kLongestShare = 1.75;
// Mini-batches first meet a goal by luck, which leaves its step and its level this uncertain.
constexpr double kNoisyUncertainty = 0.15;
constexpr double kNoisyLevel = 0.04;
// The points of a path lie at least this factor of their step apart.
constexpr double kPathFactor = 1.001;
// At the edge, a residual is uncertain by this share even where its curve is flat.
constexpr double kEdgeError = 0.1;
// No estimate reaches beyond this factor of the steps that were followed.
constexpr double kFurthest = 1e5;
constexpr double kFurthestUnsettled = 4;
// Where nothing says that the network follows its kernel, it may be this much faster or slower.
constexpr double kFasterThanLinear = 100;
constexpr double kSlowerThanLinear = 3;

Index whole_steps(double steps) { return std::llround(std::min<double>(steps, kMaxSteps)); }

// The logarithm of the factor on the time that takes the residual on to the goal, if it goes on as
// it did while the time last doubled. Time is the sum of the rate's shares.
double span_to_goal(const Course& course, const ForecastOptions& options,
                    const LinearCurve* linear) {
  const RateSchedule schedule(options);
  const double goal = goal_of(options);
  const double half = schedule.step_after(schedule.elapsed(course.last_step()) / 2).value_or(0);
  const double earlier = course.at(half).least;
  const double now = course.samples.back().least;
  if (now <= goal) return 0;
  if (now >= earlier) return HUGE_VAL;
  const double floor = options.target_loss > 0 ? 0 : course.floor;
  const auto log_excess = [&](double level) { return std::log(square(level) - square(floor)); };
  const double doublings =
      (log_excess(now) - log_excess(goal)) / (log_excess(earlier) - log_excess(now));
  // A power law comes too late and an exponential too early.
  const double plain = std::min(doublings * std::numbers::ln2, 1.5 * std::log1p(doublings / 2));
  if (linear == nullptr || !std::isfinite(plain)) return plain;
  const auto log_time = [&](double level) {
    const std::optional<double> step = linear->first_step_below(level);
    return step ? std::log(schedule.elapsed(*step)) : NAN;
  };
  const double shaped =
      std::numbers::ln2 * (log_time(goal) - log_time(now)) / (log_time(now) - log_time(earlier));
  return std::isfinite(shaped) && shaped > 0 ? std::sqrt(plain * shaped) : plain;
}

void find_steps(const Course& course, const ForecastOptions& options, const LinearCurve* linear,
                RealForecast& real) {
  const double known = course.reached.value_or(course.last_step());
  real.interval.lower = whole_steps(known * std::exp(-course.uncertainty));
  if (course.reached) {
    real.steps_to_tolerance = whole_steps(known);
    real.interval.upper = whole_steps(known * std::exp(course.uncertainty));
    real.interval.lower =
        std::min(real.interval.lower, whole_steps(course.unchecked_from.value_or(known)));
    return;
  }
  // Adam's curves follow no law that would carry them further.
  if (course.diverged || course.stalled || options.optimizer == Optimizer::adam ||
      (options.target_loss == 0 && options.tolerance <= course.floor))
    return;
  const double slowing = course.is_noisy ? 1 : course.at_edge ? kEdgeSlowing : kSlowing;
  const double span = slowing * span_to_goal(course, options, linear);
  if (!(span < std::log(kFurthest))) return;
  const double uncertainty =
      course.is_noisy ? kNoisyUncertainty + kNoisyLevel / course.slope() : course.uncertainty;
  const RateSchedule schedule(options);
  // Weight decay levels a curve off, once it has had the time to act, and a young run can still be
  // on its first plateau.
  const double decayed = course.decay_rate * schedule.elapsed(known) * std::exp(span);
  const bool is_young = known < settled_steps(options.momentum);
  if ((decayed > 1 || is_young) && span > std::log(kFurthestUnsettled)) return;
  const auto after = [&](double log_factor) {
    return schedule.step_after(schedule.elapsed(known) * std::exp(log_factor))
        .transform([](double step) { return whole_steps(1 + step); });
  };
  real.steps_to_tolerance = after(span);
  if (!real.steps_to_tolerance) return;
  real.interval = {after(span - std::hypot(uncertainty, (1 - kShortestShare) * span)).value_or(0),
                   after(span + std::hypot(uncertainty, (kLongestShare - 1) * span))};
  if (course.exact_steps >= known)
    real.interval.lower = std::max(is_young ? 0 : real.interval.lower, whole_steps(known + 1));
}

// Leaps leave a step uncertain, and with it the residual there.
double error_at(const Course& course, double step, const auto& residual_at) {
  if (step <= course.exact_steps) return 0;
  const double residual = residual_at(step);
  return std::abs(residual_at(step * std::exp(-course.uncertainty)) - residual) +
         (course.at_edge ? kEdgeError * residual : 0);
}

TestPoint test_point(const Course& course, double step, Loss loss) {
  const auto at = [&](double when) {
    return interpolated(course.tested, when, {&Course::Tested::residual, &Course::Tested::loss});
  };
  return {whole_steps(step), at(step).residual,
          error_at(course, step, [&](double when) { return at(when).residual; }), at(step).accuracy,
          loss == Loss::cross_entropy ? std::optional(at(step).loss) : std::nullopt};
}

// A test residual that was still falling goes on to fall by as much as the linear model's does from
// the step at which that has learned as much.
TestPoint continued_best(const Course& course, TestPoint best, const LinearCurve& linear,
                         Index budget) {
  const Forecast& forecast = linear.forecast();
  const auto matched = linear.first_step_below(course.samples.back().least);
  if (!forecast.best || !matched || *matched >= static_cast<double>(forecast.best->step))
    return best;
  if (forecast.test_curve.empty() ||
      !std::ranges::is_sorted(forecast.test_curve, {}, &TestPoint::step))
    return best;
  const double pace = std::max(course.last_step(), 1.0) / std::max(*matched, 1.0);
  const Index step = std::min(whole_steps(pace * static_cast<double>(forecast.best->step)), budget);
  const auto linear_at = [&](double when) {
    return point_on(forecast.test_curve, std::max(whole_steps(when), forecast.test_curve[0].step))
        .residual;
  };
  const double reached =
      step < budget ? forecast.best->residual : linear_at(static_cast<double>(step) / pace);
  const double residual = best.residual * reached / linear_at(*matched);
  return residual < best.residual ? TestPoint{step, residual, best.error + best.residual - residual}
                                  : best;
}

void find_best(const Course& course, const ForecastOptions& options, const LinearCurve* linear,
               RealForecast& real) {
  const double end = std::min(course.last_step(), static_cast<double>(options.steps));
  std::vector<Course::Tested> within;
  std::ranges::copy_if(course.tested, std::back_inserter(within),
                       [&](const Course::Tested& point) { return point.step < end; });
  within.push_back(interpolated(course.tested, end, {&Course::Tested::residual}));
  const double least = std::ranges::min(within, {}, &Course::Tested::residual).residual;
  const bool falling = within.back().residual == least && !course.is_fitted && !course.stalled;
  const auto first = std::ranges::find_if(within, [&](const Course::Tested& point) {
    return point.residual <= least + options.accuracy / 10;
  });
  real.best = test_point(course, falling ? end : first->step, options.loss);
  const bool cut_short = course.limit == RealLimit::effort || course.limit == RealLimit::cancelled;
  if (falling && cut_short && linear != nullptr && real.followed_steps < options.steps)
    real.best = continued_best(course, *real.best, *linear, options.steps);
}

}  // namespace

LinearCurve::LinearCurve(const Forecast& forecast, const ForecastOptions& options, MatrixView y)
    : forecast_(forecast),
      options_(options),
      dynamics_{forecast.learning_rate * loss_weight(options.loss, y.rows(), y.cols()),
                options.momentum},
      decay_(forecast.measure.gauss, dynamics_),
      floor_(forecast.floor.value_or(0)) {}

double LinearCurve::at(double step) const {
  if (!forecast_.path.empty()) return point_on(forecast_.path, whole_steps(step)).residual;
  return std::hypot(decay_.at(whole_steps(step)), floor_);
}

std::optional<double> LinearCurve::first_step_below(double level) const {
  if (!forecast_.path.empty()) return step_below(forecast_.path, level, options_);
  if (level <= floor_) return std::nullopt;
  return decay_.first_step_below(std::sqrt(square(level) - square(floor_)));
}

double LinearCurve::distance_moved(Index step) const {
  return tangentia::distance_moved(forecast_.measure.gauss, dynamics_, step);
}

RealForecast read_course(const Course& course, const ForecastOptions& options, Index points,
                         const LinearCurve* linear) {
  const double last = course.last_step();
  RealForecast real{.tolerance = options.tolerance,
                    .stalled = course.stalled && !course.is_fitted,
                    .floor = course.floor,
                    .followed_steps = whole_steps(last),
                    .method = last > course.exact_steps ? RealMethod::leaps : RealMethod::trained,
                    .limit = course.limit,
                    .at_edge = course.at_edge,
                    .gradients = course.gradients,
                    .effort = course.effort,
                    .seconds_per_step = course.seconds_per_step,
                    .predictions = course.predictions,
                    .predicted = course.predicted};
  if (course.diverged) real.diverged_at = real.followed_steps + 1;
  find_steps(course, options, linear, real);

  const auto point_at = [&](double step) {
    const auto residual_at = [&](double when) { return course.at(when).residual; };
    const Course::Sample sample = course.at(step);
    // Beyond the end of a run that has settled, the residual can at most shrink to its floor.
    CurvePoint point{whole_steps(step), sample.residual,
                     step > last + 1 && course.is_fitted
                         ? std::abs(sample.residual - course.floor)
                         : sample.error + error_at(course, step, residual_at)};
    if (options.loss == Loss::cross_entropy) {
      point.loss = sample.loss;
      point.accuracy = sample.accuracy;
    }
    return point;
  };
  for (const Course::Sample& sample : course.samples) {
    // A long list of chosen steps has a sample at each.
    if (real.path.empty() || sample.step == last ||
        sample.step >= kPathFactor * static_cast<double>(real.path.back().step))
      real.path.push_back(point_at(sample.step));
  }
  real.curve.reserve(options.at.size());
  const Index end = course.is_fitted || course.stalled ? kMaxSteps : real.followed_steps;
  for (const Index step :
       options.at.empty() ? log_spaced_steps(std::min(end, options.steps)) : options.at) {
    if (step > end) continue;
    real.curve.push_back(point_at(static_cast<double>(step)));
    if (!course.tested.empty())
      real.test_curve.push_back(test_point(course, static_cast<double>(step), options.loss));
  }
  if (!course.tested.empty()) find_best(course, options, linear, real);
  if (real.limit == RealLimit::effort) {
    real.effort_needed = effort_to_finish(real, options, points, course.step_cost);
  }
  return real;
}

RealForecast linear_outlook(const Forecast& forecast, const ForecastOptions& options) {
  RealForecast real{.tolerance = options.tolerance,
                    .steps_to_tolerance = forecast.steps_to_tolerance,
                    .best = forecast.best};
  if (!forecast.steps_to_tolerance || goal_of(options) == 0) return real;
  const auto steps = static_cast<double>(*forecast.steps_to_tolerance);
  const bool trusted = forecast.trust && forecast.trust->steps >= *forecast.steps_to_tolerance;
  real.interval = {whole_steps(steps / (trusted ? kStepsAgreement : kFasterThanLinear)),
                   whole_steps(steps * (trusted ? kStepsAgreement : kSlowerThanLinear))};
  return real;
}

double gradients_for(double steps, const ForecastOptions& options, Index points, bool at_edge) {
  return can_leap(options, points) ? Daring{}.gradients_for(steps, options.momentum, at_edge)
                                   : steps;
}

double effort_to_finish(const RealForecast& real, const ForecastOptions& options, Index points,
                        double step_cost) {
  Index steps = real.interval.upper.value_or(options.steps);
  if (real.best) steps = std::max(steps, 4 * real.best->step);
  steps = std::min(steps, options.steps);
  if (!options.at.empty()) steps = std::max(steps, std::ranges::max(options.at));
  const double gradients = gradients_for(static_cast<double>(steps), options, points, real.at_edge);
  const double effort = std::max(1.3 * gradients * step_cost, 2 * options.effort);
  const double unit = std::pow(10, std::floor(std::log10(effort)));
  return unit * std::ceil(effort / unit);
}

}  // namespace tangentia
