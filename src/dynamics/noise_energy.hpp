#pragma once

#include "core/numbers.hpp"
#include "dynamics/batch_noise.hpp"
#include "dynamics/path.hpp"

namespace tangentia {

/// For each point of the path, the mean of ‖r - mean r‖² over the orders of the batches, relative
/// to ‖y‖². The options have their learning rate. The sources of the noise are taken as constant
/// over so many pieces between two points.
Vector noise_energy(const NoiseSpectrum& spectrum, const Batches& batches, const MeanPath& mean,
                    const ForecastOptions& options, Index most_pieces = 3);

/// Turns the residual of the mean into the root of the mean square.
template <class Point>
void add_noise(Point& point, double energy) {
  // Of what the noise adds, about this share is uncertain.
  constexpr double kNoiseError = 0.25;
  const double noisy = std::sqrt(square(point.residual) + energy);
  point.error += kNoiseError * (noisy - point.residual);
  point.residual = noisy;
}

}  // namespace tangentia
