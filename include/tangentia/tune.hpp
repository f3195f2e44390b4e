#pragma once

#include <span>
#include <vector>

#include "tangentia/forecast.hpp"

namespace tangentia {

struct Candidate {
  Index network = 0;  ///< Its position among those given.
  Forecast forecast;
};

/// Forecasts each network, by default at half of its own stable rate, and ranks them by the test
/// residual at their best stop within `options.steps`. The four that the kernel ranks first are
/// followed under one `options.effort`, and ranked among themselves by their `real` answers. The
/// options must have test points with a target. Throws `Cancelled` if cancelled.
[[nodiscard]] std::vector<Candidate> tune(std::span<const Network> networks, MatrixView x,
                                          MatrixView y, const ForecastOptions& options,
                                          const Execution& execution = {});

}  // namespace tangentia
