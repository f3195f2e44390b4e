#pragma once

#include "workflow/forecast_fields.hpp"

namespace tangentia::workflow {

/// Adds the lines, the table and the charts.
void describe_forecast(const Request& request, ForecastResult& result,
                       const ForecastOptions& settings, Answer& answer);

/// The kernel's answer in one sentence.
std::string describe_linear(const Forecast& result, const ForecastOptions& settings);

/// With as many digits as its error allows.
std::string shown_residual(const CurvePoint& point);

}  // namespace tangentia::workflow
