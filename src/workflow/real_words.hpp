#pragma once

#include "workflow/request.hpp"

namespace tangentia::workflow {

/// The real network's answer, in at most three lines.
std::vector<std::string> describe_real(const RealForecast& real, Index epoch_steps,
                                       const ForecastOptions& settings);

/// How that answer was found.
std::string describe_real_method(const RealForecast& real);

/// How a run of training bears it out, if both reached the tolerance.
std::optional<std::string> compare_with_real(const RealForecast& real, const Training& trained);

/// Such as "residual is 0.2", with the `hedge` before the number.
std::string describe_state(const CurvePoint& point, std::string_view hedge = "");

/// Whether the answer comes from the real network, and not from its kernel alone.
bool is_followed(const Forecast& forecast);

/// To the three digits that an estimate keeps.
Index as_estimate(Index count);
/// Such as "about 21,400 steps".
std::string steps_of(Index step, bool exact);
/// Such as "19,900 to 23,000".
std::string describe_interval(const StepInterval& interval);

/// A test residual, with its accuracy if it has one.
std::string shown_score(const TestPoint& point);

}  // namespace tangentia::workflow
