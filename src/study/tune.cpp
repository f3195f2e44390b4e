#include "tangentia/tune.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/parallel.hpp"
#include "core/require.hpp"
#include "real/real.hpp"

namespace tangentia {
namespace {

constexpr Index kShortlist = 4;
// The kernel cannot rule out a candidate that is within this factor of its best.
constexpr double kContending = 1.1;

double score(const std::optional<TestPoint>& best) { return best ? best->residual : HUGE_VAL; }

// The kernel's best few share the effort. What they leave goes to those that it cannot rule out.
void follow_shortlist(std::span<const Network> networks, MatrixView x, MatrixView y,
                      ForecastOptions options, std::span<Candidate> ranked,
                      const Execution& execution) {
  const double effort = options.effort;
  const Index shortlist = std::min(kShortlist, std::ssize(ranked));
  double spent = 0;
  Index followed = 0;
  for (auto& [position, found] : ranked) {
    const bool contends =
        !found.best || score(found.best) <= kContending * score(ranked[0].forecast.best);
    const double needed = followed < shortlist ? 0 : spent / static_cast<double>(followed);
    if (options.trust && (spent + needed >= effort || (followed >= shortlist && !contends))) {
      found.why_no_real = "it is not on the shortlist";
      continue;
    }
    options.effort =
        (effort - spent) / static_cast<double>(std::max<Index>(shortlist - followed, 1));
    add_real(networks[position], x, y, options, Wanted::best_stop, found, execution);
    if (found.limit == ForecastLimit::cancelled) throw Cancelled();
    if (!found.real) continue;
    // One that could not be followed takes its whole share, so that the list stays short.
    const bool is_spent = found.real->method == RealMethod::linear && std::isfinite(effort);
    spent += is_spent ? options.effort : std::min(found.real->effort, options.effort);
    followed += !found.real->diverged_at;
  }
}

}  // namespace

std::optional<TestPoint> ranking_point(const Forecast& forecast) {
  if (!forecast.real) return forecast.best;
  return forecast.real->diverged_at ? std::nullopt : forecast.real->best;
}

std::vector<Candidate> tune(std::span<const Network> networks, MatrixView x, MatrixView y,
                            const ForecastOptions& options, const Execution& execution) {
  require(options.test_y.rows() > 0, "tuning needs test points with a target; hold some out");
  ForecastOptions settings = options;
  // The ranking needs no count of steps, which can take far more products than the curve.
  settings.tolerance = 0;
  settings.repeats = 1;
  settings.trust = false;
  std::vector<Candidate> candidates(networks.size());
  const bool finished =
      parallel_jobs("tuning", std::ssize(networks), execution, [&](Index i, const Execution& own) {
        candidates[i] = {i, forecast(networks[i], x, y, settings, own)};
        if (candidates[i].forecast.limit == ForecastLimit::cancelled) throw Cancelled();
      });
  if (!finished) throw Cancelled();
  std::ranges::stable_sort(candidates, {},
                           [](const Candidate& one) { return score(one.forecast.best); });

  settings.trust = options.trust;
  follow_shortlist(networks, x, y, settings, candidates, execution);
  const auto others = std::ranges::stable_partition(
      candidates, [](const Candidate& one) { return one.forecast.real.has_value(); });
  std::ranges::stable_sort(candidates.begin(), others.begin(), {},
                           [](const Candidate& one) { return score(ranking_point(one.forecast)); });
  // One that diverges comes last of all.
  std::ranges::stable_partition(candidates, [](const Candidate& one) {
    return !one.forecast.real || !one.forecast.real->diverged_at;
  });
  return candidates;
}

}  // namespace tangentia
