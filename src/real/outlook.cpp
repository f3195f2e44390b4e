#include "real/outlook.hpp"

#include <numbers>
#include <ranges>

#include "core/numbers.hpp"
#include "tangentia/verify.hpp"

namespace tangentia {
namespace {

// Curves flatten more than their last doubling shows, and most where a swing holds them up.
constexpr double kSlowing = 1.1;
constexpr double kEdgeSlowing = 1.3;
// Of an estimated span of steps, in logarithms, the truth took between these shares in nine of ten
// runs that were cut short.
constexpr double kShortestShare = 0.55;
constexpr double kLongestShare = 1.75;
// At the edge, a residual is uncertain by this share even where its curve is flat.
constexpr double kEdgeError = 0.1;
// No estimate reaches beyond this factor of the steps that were followed.
constexpr double kFurthest = 1e5;
// Where nothing says that the network follows its kernel, it may be this much faster or slower.
constexpr double kFasterThanLinear = 100;
constexpr double kSlowerThanLinear = 3;

Index whole_steps(double steps) { return std::llround(std::min<double>(steps, kMaxSteps)); }

// The logarithm of the factor on the steps that takes the residual on to the tolerance, if it goes
// on as it did while the steps last doubled.
double span_to_tolerance(const Course& course, double tolerance, const LinearCurve* linear) {
  const double earlier = course.at(course.last_step() / 2).least;
  const double now = course.samples.back().least;
  const auto log_excess = [&](double residual) {
    return std::log(square(residual) - square(course.floor));
  };
  const double doublings =
      (log_excess(now) - log_excess(tolerance)) / (log_excess(earlier) - log_excess(now));
  // A power law comes too late and an exponential too early.
  const double plain = std::min(doublings * std::numbers::ln2, 1.5 * std::log1p(doublings / 2));
  if (linear == nullptr || !std::isfinite(plain)) return plain;
  const auto log_step = [&](double residual) {
    return std::log(linear->first_step_below(residual).value_or(NAN));
  };
  const double shaped = std::numbers::ln2 * (log_step(tolerance) - log_step(now)) /
                        (log_step(now) - log_step(earlier));
  return std::isfinite(shaped) && shaped > 0 ? std::sqrt(plain * shaped) : plain;
}

void find_steps(const Course& course, double tolerance, const LinearCurve* linear,
                RealForecast& real) {
  const double last = course.last_step();
  const double known = course.reached.value_or(last);
  real.interval.lower = whole_steps(known * std::exp(-course.uncertainty));
  if (!course.reached && (course.diverged || course.stalled || tolerance <= course.floor)) return;
  const double slowing = course.at_edge ? kEdgeSlowing : kSlowing;
  const double span = course.reached ? 0 : slowing * span_to_tolerance(course, tolerance, linear);
  if (!(span < std::log(kFurthest))) return;
  const double beyond = course.reached ? 0 : 1;
  const double early = std::hypot(course.uncertainty, (1 - kShortestShare) * span);
  const double late = std::hypot(course.uncertainty, (kLongestShare - 1) * span);
  real.steps_to_tolerance = whole_steps(beyond + known * std::exp(span));
  real.interval = {whole_steps(beyond + known * std::exp(span - early)),
                   whole_steps(beyond + known * std::exp(span + late))};
}

// Leaps leave a step uncertain, and with it the residual there.
double error_at(const Course& course, double step, const auto& residual_at) {
  if (step <= course.exact_steps) return 0;
  const double residual = residual_at(step);
  return std::abs(residual_at(step * std::exp(-course.uncertainty)) - residual) +
         (course.at_edge ? kEdgeError * residual : 0);
}

TestPoint test_point(const Course& course, double step) {
  const auto at = [&](double when) {
    return interpolated(course.tested, when, {&Course::Tested::residual});
  };
  return {whole_steps(step), at(step).residual,
          error_at(course, step, [&](double when) { return at(when).residual; }),
          at(step).accuracy};
}

// A test residual that was still falling goes on to fall by as much as the linear model's does from
// the step at which that has learned as much.
TestPoint continued_best(const Course& course, TestPoint best, const LinearCurve& linear,
                         Index budget) {
  const Forecast& forecast = linear.forecast();
  const auto matched = linear.first_step_below(course.samples.back().least);
  if (!forecast.best || !matched || *matched >= static_cast<double>(forecast.best->step))
    return best;
  const auto passed =
      std::ranges::lower_bound(forecast.test_curve, whole_steps(*matched), {}, &TestPoint::step);
  if (passed == forecast.test_curve.end() || passed->residual <= forecast.best->residual)
    return best;
  const double pace = std::max(course.last_step(), 1.0) / std::max(*matched, 1.0);
  const double residual = best.residual * forecast.best->residual / passed->residual;
  return {std::min(whole_steps(pace * static_cast<double>(forecast.best->step)), budget), residual,
          best.error + best.residual - residual};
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
  real.best = test_point(course, falling ? end : first->step);
  const bool cut_short = course.limit == RealLimit::effort || course.limit == RealLimit::cancelled;
  if (falling && cut_short && linear != nullptr && real.followed_steps < options.steps)
    real.best = continued_best(course, *real.best, *linear, options.steps);
}

}  // namespace

LinearCurve::LinearCurve(const Forecast& forecast, const ForecastOptions& options, MatrixView y)
    : forecast_(forecast),
      dynamics_{forecast.learning_rate * loss_weight(options.loss, y.rows(), y.cols()),
                options.momentum},
      decay_(forecast.measure.gauss, dynamics_),
      floor_(forecast.floor.value_or(0)) {}

double LinearCurve::at(double step) const {
  return std::hypot(decay_.at(whole_steps(step)), floor_);
}

std::optional<double> LinearCurve::first_step_below(double residual) const {
  if (residual <= floor_) return std::nullopt;
  return decay_.first_step_below(std::sqrt(square(residual) - square(floor_)));
}

double LinearCurve::distance_moved(Index step) const {
  return tangentia::distance_moved(forecast_.measure.gauss, dynamics_, step);
}

RealForecast read_course(const Course& course, const ForecastOptions& options,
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
                    .seconds_per_step = course.seconds_per_step};
  if (course.diverged) real.diverged_at = real.followed_steps + 1;
  find_steps(course, options.tolerance, linear, real);

  const auto point_at = [&](double step) {
    const auto residual_at = [&](double when) { return course.at(when).residual; };
    // Beyond the end of a run that has settled, the residual can at most shrink to its floor.
    return CurvePoint{whole_steps(step), residual_at(step),
                      step > last + 1 && course.is_fitted
                          ? std::abs(residual_at(step) - course.floor)
                          : error_at(course, step, residual_at)};
  };
  for (const Course::Sample& sample : course.samples) real.path.push_back(point_at(sample.step));
  const Index end = course.is_fitted || course.stalled ? kMaxSteps : real.followed_steps;
  for (const Index step :
       options.at.empty() ? log_spaced_steps(std::min(end, options.steps)) : options.at) {
    if (step > end) continue;
    real.curve.push_back(point_at(static_cast<double>(step)));
    if (!course.tested.empty())
      real.test_curve.push_back(test_point(course, static_cast<double>(step)));
  }
  if (!course.tested.empty()) find_best(course, options, linear, real);
  if (real.limit == RealLimit::effort) {
    real.effort_needed = effort_to_finish(real, options, course.step_cost);
  }
  return real;
}

RealForecast linear_outlook(const Forecast& forecast, const ForecastOptions& options) {
  RealForecast real{.tolerance = options.tolerance,
                    .steps_to_tolerance = forecast.steps_to_tolerance,
                    .best = forecast.best};
  if (!forecast.steps_to_tolerance || options.tolerance == 0) return real;
  const auto steps = static_cast<double>(*forecast.steps_to_tolerance);
  const bool trusted = forecast.trust && forecast.trust->steps >= *forecast.steps_to_tolerance;
  real.interval = {whole_steps(steps / (trusted ? kStepsAgreement : kFasterThanLinear)),
                   whole_steps(steps * (trusted ? kStepsAgreement : kSlowerThanLinear))};
  return real;
}

double effort_to_finish(const RealForecast& real, const ForecastOptions& options,
                        double step_cost) {
  Index steps = real.interval.upper.value_or(options.steps);
  if (real.best) steps = std::max(steps, 4 * real.best->step);
  steps = std::min(steps, options.steps);
  if (!options.at.empty()) steps = std::max(steps, std::ranges::max(options.at));
  const double gradients =
      Daring{}.gradients_for(static_cast<double>(steps), options.momentum, real.at_edge);
  const double effort = std::max(1.3 * gradients * step_cost, 2 * options.effort);
  const double unit = std::pow(10, std::floor(std::log10(effort)));
  return unit * std::ceil(effort / unit);
}

}  // namespace tangentia
