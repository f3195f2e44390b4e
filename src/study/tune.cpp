#include "tangentia/tune.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/parallel.hpp"
#include "core/require.hpp"
#include "real/real.hpp"

namespace tangentia {
namespace {

constexpr std::size_t kShortlist = 4;

double score(const std::optional<TestPoint>& best) { return best ? best->residual : HUGE_VAL; }

}  // namespace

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
  const auto shortlist = std::span(candidates).first(std::min(kShortlist, candidates.size()));
  double left = options.effort;
  for (std::size_t i = 0; i < shortlist.size(); ++i) {
    settings.effort = left / static_cast<double>(shortlist.size() - i);
    Forecast& found = shortlist[i].forecast;
    add_real(networks[shortlist[i].network], x, y, settings, found, execution);
    if (found.limit == ForecastLimit::cancelled) throw Cancelled();
    if (found.real) left -= std::min(found.real->effort, settings.effort);
  }
  for (Candidate& other : std::span(candidates).subspan(shortlist.size())) {
    if (options.trust) other.forecast.why_no_real = "it is not on the shortlist";
  }
  std::ranges::stable_sort(shortlist, {}, [](const Candidate& one) {
    const std::optional<RealForecast>& real = one.forecast.real;
    return real ? score(real->diverged_at ? std::nullopt : real->best) : 0;
  });
  return candidates;
}

}  // namespace tangentia
