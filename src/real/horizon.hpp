#pragma once

#include "real/outlook.hpp"

namespace tangentia {

/// Whether a real residual is so near the forecast's that the two count as one.
bool agrees(double expected, double residual);

/// The later of the forecast's steps to the tolerance and its best stop.
Index last_answer(const Forecast& forecast);

/// As far as the `real` run shows it, if there is one.
std::optional<Trust> trust_from_run(const RealForecast* real, const LinearCurve& linear,
                                    Index points);

/// From the `real` run, if there is one that reaches far enough, and otherwise from a probe on a
/// sample. Nothing if neither can tell.
std::optional<Trust> find_trust(const Network& network, MatrixView x, MatrixView y,
                                const ForecastOptions& options, const LinearCurve& linear,
                                const RealForecast* real, const Execution& execution);

}  // namespace tangentia
