#pragma once

#include "dynamics/batch_noise.hpp"
#include "dynamics/path.hpp"

namespace tangentia {

/// For each point of the path, the mean of ‖r - mean r‖² over the orders of the batches, relative
/// to ‖y‖². The options have their learning rate. The sources of the noise are taken as constant
/// over so many pieces between two points.
Vector noise_energy(const NoiseSpectrum& spectrum, const Batches& batches, const MeanPath& mean,
                    const ForecastOptions& options, Index most_pieces = 3);

}  // namespace tangentia
