#pragma once

#include "workflow/request.hpp"

namespace tangentia::workflow {

/// Adds the lines, the table and the charts.
void describe_forecast(const Request& request, const Forecast& result,
                       const ForecastOptions& settings, Answer& answer);

/// Says whether the answers lie within the trusted steps, and what would bring them there.
void describe_trust(const Forecast& result, const ForecastOptions& settings, Answer& answer);

/// With as many digits as its error allows.
std::string shown_residual(const CurvePoint& point);

}  // namespace tangentia::workflow
