#include "dynamics/path.hpp"

#include <ranges>
#include <set>

#include "dynamics/decay.hpp"

namespace tangentia {
namespace {

// A longer list of chosen steps is interpolated.
constexpr std::size_t kMostChosen = 200;
constexpr Index kMostSwinging = 400;
// A falling rate gets this many even pieces.
constexpr Index kSchedulePieces = 50;
// The error of interpolating between the grid's steps, as a share of the step.
constexpr double kGridError = 2e-3;

}  // namespace

std::vector<Index> path_steps(const ForecastOptions& options) {
  std::set<Index> steps{options.steps};
  if (options.at.size() <= kMostChosen) steps.insert_range(options.at);
  if (!options.at.empty()) steps.insert(std::ranges::max(options.at));
  for (const Index step : options.snapshots) steps.insert(step < kMaxSteps ? step : 0);
  const Index last = *steps.rbegin();
  for (const auto [from, to] : log_spaced_steps(last) | std::views::pairwise) {
    steps.insert(
        {from, std::llround(std::sqrt(static_cast<double>(from) * static_cast<double>(to)))});
  }
  const Index swinging = std::min(Dynamics{0, options.momentum}.transient() / 6, kMostSwinging);
  steps.insert_range(std::views::iota(Index{0}, std::min(swinging, last)));
  steps.insert(std::min(options.warmup, last));
  for (Index i = 1; options.schedule != Schedule::constant && i < kSchedulePieces; ++i)
    steps.insert(options.steps * i / kSchedulePieces);
  return {steps.begin(), steps.end()};
}

std::optional<double> step_below(const Curve& path, double goal, const ForecastOptions& options,
                                 double errors) {
  const auto level = [&](const CurvePoint& point) {
    const double factor = point.residual > 0 ? 1 + errors * point.error / point.residual : 1;
    return level_of(point.residual, point.loss, options) * std::max(factor, 0.0);
  };
  const auto after =
      std::ranges::find_if(path, [&](const CurvePoint& p) { return level(p) <= goal; });
  if (after == path.end()) return std::nullopt;
  if (after == path.begin() || level(*after) == 0) return static_cast<double>(after->step);
  const CurvePoint& before = *std::prev(after);
  return std::lerp(static_cast<double>(before.step), static_cast<double>(after->step),
                   std::log(level(before) / goal) / std::log(level(before) / level(*after)));
}

void read_path(const ForecastOptions& options, Forecast& result) {
  const Curve& path = result.path;
  result.initial_residual = path[0].residual;
  result.resolved_steps = path.back().step;
  result.curve.clear();
  result.curve.reserve(options.at.size());
  for (const Index step : options.at.empty() ? log_spaced_steps(options.steps) : options.at) {
    if (step <= result.resolved_steps) result.curve.push_back(point_on(path, step));
  }
  const auto crossing = [&](double errors) {
    return goal_of(options) > 0 ? step_below(path, goal_of(options), options, errors)
                                : std::nullopt;
  };
  const auto last = static_cast<double>(result.resolved_steps);
  if (const std::optional<double> step = crossing(0)) {
    result.status = ForecastStatus::converges;
    result.steps_to_tolerance = static_cast<Index>(std::ceil(*step));
    result.steps_error =
        std::llround(kGridError * *step + std::max(*step - crossing(-1).value_or(0),
                                                   crossing(1).value_or(last) - *step));
  } else if (options.tolerance > 0 && result.floor > options.tolerance) {
    result.status = ForecastStatus::never;
  } else {
    result.steps_lower_bound = static_cast<Index>(crossing(-1).value_or(last));
    if (result.limit == ForecastLimit::none) result.limit = ForecastLimit::steps;
  }
}

}  // namespace tangentia
