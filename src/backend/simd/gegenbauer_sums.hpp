#pragma once

#include <span>

#include "tangentia/matrix.hpp"

namespace tangentia::simd {

/// sums[k] += Σ weights[i] P_k(cosines[i]), for the Gegenbauer polynomials with P_k(1) = 1.
void add_gegenbauer_sums(Index dimension, std::span<const double> cosines,
                         std::span<const double> weights, std::span<double> sums);

}  // namespace tangentia::simd
