#include "study/pacing.hpp"

#include <ranges>
#include <set>

#include "dynamics/batches.hpp"

// Far below the stable limit, a network takes one path at any rate and batch size, and the rate
// only sets the clock. So the highest rate is followed first, and stands for the lower ones.

namespace tangentia {
namespace {

// A rate is far below the kernel's stable limit at this share of it.
constexpr double kCalmShare = 0.25;
// Of its lag, about this share delays a run.
constexpr double kDelayShare = 0.5;
// The order of the batches and the scaling leave the steps uncertain by this factor.
constexpr double kScaledMargin = 1.3;

bool is_calm(const Forecast& forecast) {
  return forecast.learning_rate <= kCalmShare * forecast.max_learning_rate;
}

bool stands_for(const Candidate& leader, const Candidate& other, const ForecastOptions& options) {
  const std::optional<RealForecast>& real = leader.forecast.real;
  if (!real || real->method == RealMethod::scaled || real->at_edge || !real->steps_to_tolerance)
    return false;
  const bool is_settled =
      static_cast<double>(real->followed_steps) >= settled_steps(options.momentum);
  return leader.network == other.network && options.schedule == Schedule::constant &&
         options.warmup == 0 && is_calm(leader.forecast) && is_calm(other.forecast) &&
         (is_settled || (real->limit == RealLimit::none &&
                         leader.forecast.learning_rate == other.forecast.learning_rate));
}

RealForecast scaled(const RealForecast& leader, double slowness, double momentum) {
  const double delay = kDelayShare * Dynamics{0, momentum}.lag();
  const auto later = [&](Index step, double margin = 1) -> Index {
    const auto own = static_cast<double>(step);
    return std::llround(
        std::min<double>(margin * (own + std::max(own - delay, 0.0) * (slowness - 1)), kMaxSteps));
  };
  RealForecast real{.tolerance = leader.tolerance,
                    .steps_to_tolerance = leader.steps_to_tolerance.transform(later),
                    .interval = {later(leader.interval.lower, 1 / kScaledMargin),
                                 leader.interval.upper.transform(
                                     [&](Index step) { return later(step, kScaledMargin); })},
                    .floor = leader.floor,
                    .curve = leader.curve,
                    .method = RealMethod::scaled,
                    .limit = leader.limit};
  for (CurvePoint& point : real.curve) {
    point.step = later(point.step);
    point.error += (kScaledMargin - 1) *
                   std::min(point.residual, std::abs(leader.curve[0].residual - point.residual));
  }
  return real;
}

}  // namespace

void find_paces(std::span<const Subject> subjects, std::span<Candidate> candidates, MatrixView y,
                const std::function<ForecastOptions(const Candidate&)>& options_of,
                const Execution& execution) {
  // The steps of small batches cost least.
  std::ranges::stable_sort(candidates, std::greater{}, [](const Candidate& one) {
    return std::pair(one.forecast.learning_rate, one.forecast.epoch_steps);
  });
  double spent = 0;
  for (const auto [i, one] : std::views::enumerate(candidates)) {
    const ForecastOptions options = options_of(one);
    const auto earlier = candidates.first(i) | std::views::reverse;
    const auto leader = std::ranges::find_if(
        earlier, [&](const Candidate& other) { return stands_for(other, one, options); });
    if (leader != earlier.end()) {
      // Under a loss that is a sum, a larger batch also takes a longer step.
      const auto pull = [&](const Candidate& own) {
        return own.forecast.learning_rate *
               Batches(y, options_of(own).batch_size, options.loss).mean_weight();
      };
      one.forecast.real = leader->forecast.real.transform([&](const RealForecast& real) {
        return scaled(real, pull(*leader) / pull(one), options.momentum);
      });
    } else if (spent < options.effort) {
      // Each network that is still to come gets a share.
      auto networks = candidates.subspan(i) | std::views::transform(&Candidate::network) |
                      std::ranges::to<std::set>();
      RealRun(subjects[one.network], y, options, Wanted::goal, one.forecast, execution)
          .advance((options.effort - spent) / static_cast<double>(networks.size()));
      if (one.forecast.limit == ForecastLimit::cancelled) throw Cancelled();
      spent += one.forecast.real ? one.forecast.real->effort : 0;
    }
  }
}

}  // namespace tangentia
