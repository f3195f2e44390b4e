#pragma once

#include "tangentia/forecast.hpp"

namespace tangentia {

/// What a sample of the points shows of the network's distance from a stable forecast.
struct Probed {
  Trust trust;
  /// The largest deviation that the initial kernel causes alone, as a share of what is allowed: up
  /// to the end of the horizon, and up to the forecast's answers.
  double early_deviation = 0;
  double whole_deviation = 0;
};

/// A `known` horizon is kept, which saves the leaps. Nothing if the network is too large to probe.
std::optional<Probed> probe(const Network& network, MatrixView x, MatrixView y,
                            const ForecastOptions& options, const Forecast& forecast,
                            const std::optional<Trust>& known, Index wanted,
                            const Execution& execution);

}  // namespace tangentia
