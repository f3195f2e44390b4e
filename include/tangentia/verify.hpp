#pragma once

#include <optional>

#include "tangentia/forecast.hpp"
#include "tangentia/train.hpp"

namespace tangentia {

/// Whether a sweep forecasts such a run: full-batch descent at one rate on a squared loss, without
/// weight decay, which stops at its tolerance alone.
[[nodiscard]] bool is_forecastable(const TrainOptions& options);

/// Step counts agree if neither is more than this many times the other, give or take one step.
inline constexpr double kStepsAgreement = 1.25;

[[nodiscard]] bool steps_agree(double forecast, double trained);

/// Residuals agree if they differ by at most this: 10% of the forecast, or 0.01 if that is more.
[[nodiscard]] constexpr double allowed_deviation(double forecast) {
  return forecast > 0.1 ? 0.1 * forecast : 0.01;
}

struct Agreement {
  std::optional<double> ratio;     ///< Trained over forecast steps, if both reach the tolerance.
  std::optional<Index> parted_at;  ///< The first step of both curves at which they disagree.
  bool follows = true;             ///< Neither the curves nor the step counts disagree.
};

/// Compares a forecast with a run of the same settings.
[[nodiscard]] Agreement compare(const Forecast& forecast, const Training& training);

}  // namespace tangentia
