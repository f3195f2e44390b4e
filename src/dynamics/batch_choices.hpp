#pragma once

#include "dynamics/batch_noise.hpp"
#include "tangentia/forecast.hpp"

namespace tangentia {

/// For each size, the constant rate that takes a residual with this measure to the tolerance
/// soonest.
std::vector<BatchChoice> batch_choices(const NoiseSpectrum& spectrum, const QuadratureRule& measure,
                                       MatrixView y, const ForecastOptions& options);

}  // namespace tangentia
