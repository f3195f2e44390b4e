#pragma once

#include "answer.hpp"
#include "tangentia/forecast.hpp"

namespace tangentia::cli {

/// Adds the lines, the table and the JSON.
void describe_forecast(const Forecast& result, const ForecastOptions& settings, Answer& answer);

/// With as many digits as its error allows.
std::string shown_residual(const CurvePoint& point);

}  // namespace tangentia::cli
