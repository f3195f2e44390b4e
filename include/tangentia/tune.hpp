#pragma once

#include <span>
#include <vector>

#include "tangentia/forecast.hpp"

namespace tangentia {

struct Candidate {
  Index network = 0;  ///< Its position among those given.
  Forecast forecast;
};

/// The best stop of the real network, or else of the kernel. None if that one diverges.
[[nodiscard]] std::optional<TestPoint> ranking_point(const Forecast& forecast);

/// Forecasts each network, by default at half of its own stable rate, and ranks them by the test
/// residual at their best stop within `options.steps`. The four that the kernel ranks first are
/// followed under one `options.effort`, and with what they leave, those that are nearly as good.
/// These come first, in the order of their `real` answers, and any that diverges comes last. The
/// options must have test points with a target. Throws `Cancelled` if cancelled.
[[nodiscard]] std::vector<Candidate> tune(std::span<const Network> networks, MatrixView x,
                                          MatrixView y, const ForecastOptions& options,
                                          const Execution& execution = {});

}  // namespace tangentia
