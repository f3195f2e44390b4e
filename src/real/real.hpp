#pragma once

#include "tangentia/forecast.hpp"

namespace tangentia {

enum class Wanted { everything, best_stop };

/// Adds `real` and `trust` to the kernel's forecast for the same arguments, or the reason why
/// there are none. If it is cancelled, the forecast says so and keeps what was found.
void add_real(const Network& network, MatrixView x, MatrixView y, const ForecastOptions& options,
              Wanted wanted, Forecast& forecast, const Execution& execution);

}  // namespace tangentia
