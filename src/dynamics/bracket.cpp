#include "dynamics/bracket.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/vectors.hpp"
#include "dynamics/rule.hpp"

namespace tangentia {
namespace {

// The rounding bound assumes that the errors of all steps add up in one direction, so it may widen
// the bracket on the steps by this much more than the quadrature may.
constexpr double kRoundingAllowance = 10;

Index horizon_of(const ForecastOptions& options) {
  return options.at.empty() ? options.steps : std::max(options.steps, std::ranges::max(options.at));
}

double rounding_of(const Bracket& bracket, const Decay& curve, Index step) {
  const double second_order = bracket.drift * static_cast<double>(step);
  const double swung = bracket.swinging ? bracket.swinging->accumulated(step) : 0;
  return bracket.drift * curve.accumulated(step) * std::min(bracket.coherence + second_order, 1.0) +
         bracket.bias * (curve.accumulated(1) + bracket.swing_gain * swung);
}

double rounding(const Bracket& bracket, Index step) {
  return rounding_of(bracket, bracket.upper, step);
}

bool swamped_at(const Bracket& bracket, Index step, double accuracy) {
  return rounding_of(bracket, bracket.lower, step) > accuracy / 2;
}

CurvePoint point_at(const Bracket& bracket, Index step) {
  const double lower = std::hypot(bracket.floor, bracket.lower.at(step));
  const double upper = std::hypot(bracket.floor, bracket.upper.at(step));
  return {step, lower, std::abs(upper - lower) + rounding(bracket, step)};
}

struct Reach {
  Index resolved = 0;
  std::optional<Index> failed;  // The first step checked that misses the accuracy.
};

Reach reach_of(const Bracket& bracket, const ForecastOptions& options) {
  std::vector<Index> steps = log_spaced_steps(horizon_of(options));
  steps.append_range(options.at);
  std::ranges::sort(steps);
  Reach reach;
  for (const Index step : steps) {
    if (point_at(bracket, step).error > options.accuracy) return {reach.resolved, step};
    reach.resolved = step;
  }
  return reach;
}

// The level to which the learnable part must fall, if there is one.
std::optional<double> level_of(const Bracket& bracket, double tolerance) {
  if (tolerance < bracket.floor) return std::nullopt;
  return std::sqrt(tolerance - bracket.floor) * std::sqrt(tolerance + bracket.floor);
}

bool within(std::optional<Index> first, std::optional<Index> last, double share, Index slack = 0) {
  return first && last &&
         static_cast<double>(std::abs(*last - *first) - slack) <=
             share * static_cast<double>(*first);
}

struct Crossing {
  std::optional<Index> estimate;
  Index earliest = 0;
  Index latest = 0;
  bool narrow = false;    // The two rules agree.
  bool resolved = false;  // Rounding does not part them either.
};

Crossing crossing_of(const Bracket& bracket, double level, double accuracy) {
  Crossing crossing;
  crossing.earliest = bracket.lower
                          .first_step_where([&](Index step) {
                            return bracket.lower.at(step) - rounding(bracket, step) <= level;
                          })
                          .value_or(kMaxSteps);
  if (level == 0 && bracket.upper.at(0) > 0) return crossing;
  crossing.estimate = bracket.lower.first_step_below(level);
  const std::optional<Index> late = bracket.upper.first_step_below(level);
  crossing.narrow = within(crossing.estimate, late, accuracy);
  if (!crossing.narrow || !late) return crossing;
  const std::optional<Index> latest =
      bracket.upper.first_step_below(level - rounding(bracket, 2 * *late));
  crossing.resolved = within(crossing.earliest, latest, kRoundingAllowance * accuracy, 1);
  crossing.latest = latest.value_or(kMaxSteps);
  return crossing;
}

bool beyond_budget(const Crossing& crossing, const ForecastOptions& options) {
  return !crossing.estimate || *crossing.estimate > options.steps;
}

void read_steps(const Bracket& bracket, const ForecastOptions& options, ForecastLimit cut_short,
                Forecast& result) {
  const std::optional<double> level = level_of(bracket, options.tolerance);
  if (!level) {
    result.status = ForecastStatus::never;
    return;
  }
  const Crossing crossing = crossing_of(bracket, *level, options.accuracy);
  if (crossing.resolved && crossing.estimate) {
    result.status = ForecastStatus::converges;
    result.steps_to_tolerance = crossing.estimate;
    if (options.momentum > 0) result.steps_to_stay = bracket.lower.stays_below_from(*level);
    result.steps_error =
        std::max(crossing.latest - *crossing.estimate, *crossing.estimate - crossing.earliest);
    return;
  }
  result.status = ForecastStatus::unresolved;
  result.steps_lower_bound = crossing.earliest - 1;
  if (result.limit != ForecastLimit::none) return;
  if (crossing.earliest > options.steps || *level == 0) {
    result.limit = ForecastLimit::steps;
  } else {
    result.limit = cut_short == ForecastLimit::none ? ForecastLimit::rounding : cut_short;
  }
}

void read_energy(const Bracket& bracket, double rate, Forecast& result) {
  // Under momentum the residual can rise again, and no energy is unlearned.
  result.initial_residual = point_at(bracket, 0).residual;
  const auto energy = [&](Index step) {
    return result.initial_residual > 0 ? square(bracket.lower.at(step) / result.initial_residual)
                                       : 0;
  };
  double remaining = energy(0);
  for (Index first = 0; first < result.resolved_steps;) {
    const Index last = std::min(10 * std::max<Index>(first, 1), result.resolved_steps);
    // A direction loses its energy around the step s at which 2 s rate λ = 1.
    const double middle =
        std::sqrt(static_cast<double>(std::max<Index>(first, 1)) * static_cast<double>(last));
    const double before = std::exchange(remaining, std::min(remaining, energy(last)));
    result.energy.push_back({first, last, std::min(1 / (2 * rate * middle), result.top_eigenvalue),
                             before - remaining});
    first = last;
  }
  result.slower_share = remaining;
}

}  // namespace

// Between two given vectors, independent errors amount to 1 / 2√n of their spectral norm. The rest
// is a margin for errors that are not independent.
double coherence_of(const SymmetricOperator& gram) {
  return gram.has_independent_errors() ? std::clamp(10 / std::sqrt(gram.size()), 0.05, 1.0) : 1;
}

bool is_swamped(const Bracket& bracket, const ForecastOptions& options) {
  return swamped_at(bracket, horizon_of(options), options.accuracy);
}

// The steps resolved grow as about the fourth power of the products.
double settled_share(const Bracket& bracket, const ForecastOptions& options) {
  return std::pow(static_cast<double>(reach_of(bracket, options).resolved + 1) /
                      static_cast<double>(horizon_of(options) + 1),
                  0.25);
}

bool is_settled(const Bracket& bracket, const ForecastOptions& options) {
  const std::optional<Index> failed = reach_of(bracket, options).failed;
  if (failed && !swamped_at(bracket, *failed, options.accuracy)) return false;
  const std::optional<double> level = level_of(bracket, options.tolerance);
  if (!level) return true;
  const Crossing crossing = crossing_of(bracket, *level, options.accuracy);
  return crossing.narrow || beyond_budget(crossing, options) ||
         (crossing.estimate && rounding_of(bracket, bracket.lower, *crossing.estimate) > *level);
}

void read_forecast(const Bracket& bracket, const ForecastOptions& options, double rate,
                   ForecastLimit cut_short, Forecast& result) {
  const Reach reach = reach_of(bracket, options);
  result.resolved_steps = reach.resolved;
  if (reach.failed) {
    result.limit = cut_short == ForecastLimit::none ? ForecastLimit::rounding : cut_short;
  }
  result.curve.reserve(options.at.size());
  for (const Index step : options.at.empty() ? log_spaced_steps(options.steps) : options.at) {
    if (step <= reach.resolved) result.curve.push_back(point_at(bracket, step));
  }
  read_steps(bracket, options, cut_short, result);
  read_energy(bracket, rate, result);
}

bool set_rates(double plain_limit, const ForecastOptions& options, Forecast& result,
               double fitted_top) {
  const double limit = plain_limit * (1 + options.momentum);
  result.max_learning_rate = limit;
  result.learning_rate = options.learning_rate.value_or(
      plain_limit / 2 * default_pull(1, fitted_top / result.top_eigenvalue, options.momentum));
  if (result.learning_rate < limit * (1 - kStabilityMargin)) return true;
  result.status = ForecastStatus::unstable;
  return false;
}

ForecastOptions with_one_goal(ForecastOptions options, MatrixView y) {
  if (options.target_loss == 0) return options;
  options.tolerance = 0;
  if (options.loss == Loss::cross_entropy) return options;
  options.tolerance = residual_at_target(options, y);
  options.target_loss = 0;
  return options;
}

void check_options(const ForecastOptions& options) {
  check_rule(options);
  require_accuracy(options.accuracy);
  require_within(options.max_products, 1, kMaxSteps, "the number of products");
  require(options.effort > 0, "the effort is ", options.effort, "; it must be positive");
  require_within(options.repeats, 1, 10'000, "the number of repeats");
}

}  // namespace tangentia
