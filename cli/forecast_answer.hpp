#pragma once

#include "answer.hpp"
#include "options.hpp"

namespace tangentia::cli {

/// Refuses the kinds of training that the linear model does not describe.
ForecastOptions forecast_options(const Options& options);

/// Says whether the answers lie within the trusted steps, and what would bring them there.
void describe_trust(const Forecast& result, const ForecastOptions& settings, Answer& answer);
/// The keys for the best step and the trust.
Json outlook_json(const Forecast& result);

/// Adds the lines and the table, and the JSON and the charts if the options ask for them.
void describe_forecast(const Forecast& result, const ForecastOptions& settings,
                       const Options& options, Answer& answer);

/// With as many digits as its error allows.
std::string shown_residual(const CurvePoint& point);

}  // namespace tangentia::cli
