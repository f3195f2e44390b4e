#include "tangentia/verify.hpp"

#include <algorithm>
#include <cmath>

#include "dynamics/rule.hpp"

namespace tangentia {

bool is_forecastable(const TrainOptions& options) { return is_plain(options); }

bool steps_agree(double forecast, double trained) {
  return std::max(forecast, trained) <= kStepsAgreement * std::min(forecast, trained) + 1;
}

Agreement compare(const Forecast& forecast, const Training& training) {
  Agreement agreement;
  Curve curve = forecast.curve;
  std::ranges::sort(curve, {}, &CurvePoint::step);
  for (const Reading& reading : training.curve) {
    const auto found = std::ranges::equal_range(curve, reading.step, {}, &CurvePoint::step);
    if (!found.empty() &&
        std::abs(reading.fit.residual - found[0].residual) > allowed_deviation(found[0].residual)) {
      agreement.parted_at = reading.step;
      break;
    }
  }

  bool counts_agree = true;
  const bool arrived = training.stop == StopReason::converged;
  const auto taken = static_cast<double>(training.steps);
  if (forecast.status == ForecastStatus::unstable) {
    counts_agree = !arrived;
  } else if (training.stop == StopReason::diverged) {
    counts_agree = false;
  } else if (forecast.steps_to_tolerance) {
    const auto expected = static_cast<double>(*forecast.steps_to_tolerance);
    if (arrived && expected > 0) agreement.ratio = taken / expected;
    counts_agree = steps_agree(expected, taken) || (!arrived && taken < expected);
  } else if (arrived) {
    const auto least = static_cast<double>(forecast.steps_lower_bound.value_or(kMaxSteps));
    counts_agree = taken > least || steps_agree(least, taken);
  }
  agreement.follows = counts_agree && !agreement.parted_at;
  return agreement;
}

}  // namespace tangentia
