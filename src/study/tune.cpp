#include "tangentia/tune.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/parallel.hpp"
#include "core/require.hpp"

namespace tangentia {

std::vector<Candidate> tune(std::span<const Network> networks, MatrixView x, MatrixView y,
                            const ForecastOptions& options, const Execution& execution) {
  require(options.test_y.rows() > 0, "tuning needs test points with a target; hold some out");
  ForecastOptions settings = options;
  // The ranking needs no count of steps, which can take far more products than the curve.
  settings.tolerance = 0;
  std::vector<Candidate> candidates(networks.size());
  const bool finished =
      parallel_jobs("tuning", std::ssize(networks), execution, [&](Index i, const Execution& own) {
        candidates[i] = {i, forecast(networks[i], x, y, settings, own)};
        if (candidates[i].forecast.limit == ForecastLimit::cancelled) throw Cancelled();
      });
  if (!finished) throw Cancelled();
  std::ranges::stable_sort(candidates, {}, [](const Candidate& candidate) {
    const Forecast& found = candidate.forecast;
    return std::pair(found.best ? found.best->residual : HUGE_VAL,
                     found.trust ? -found.trust->steps : 0);
  });
  return candidates;
}

}  // namespace tangentia
