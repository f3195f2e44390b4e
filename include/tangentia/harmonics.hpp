#pragma once

#include "tangentia/matrix.hpp"

// Spherical harmonics on the unit sphere in R^D, under the uniform probability measure.

namespace tangentia {

inline constexpr Index kMaxFrequency = 1'000'000;

/// The Gegenbauer polynomial of degree k with P(1) = 1, for t in [-1, 1]. P(x · axis) is the zonal
/// harmonic: cos kθ on the circle, and Legendre's polynomial for D = 3.
[[nodiscard]] double zonal(Index dimension, Index degree, double t);

}  // namespace tangentia
