#pragma once

#include "tangentia/forecast.hpp"

namespace tangentia {

/// For a stable forecast with these options, whose `residual` before training is relative to ‖y‖.
/// Nothing if the network is too large to probe.
std::optional<Trust> find_trust(const Network& network, MatrixView x, MatrixView y,
                                MatrixView residual, const ForecastOptions& options,
                                const Forecast& forecast, const Execution& execution);

}  // namespace tangentia
