#pragma once

#include <cmath>

#include "core/require.hpp"
#include "tangentia/harmonics.hpp"

namespace tangentia {

inline void check_sphere(Index dimension, Index frequency) {
  require_within(dimension, 2, kMaxDimension, "the sphere's ambient dimension");
  require_within(frequency, 0, kMaxFrequency, "the frequency");
}

/// Γ(x + ½) / Γ(x), by Stirling's series. A difference of lgamma would lose up to five digits.
inline double gamma_ratio(long double x) {
  long double factor = 1;
  while (x < 64) {
    factor *= x / (x + 0.5L);
    x += 1;
  }
  const long double r = 1 / (x * x);
  const long double series = -1.0L / 8 + r * (1.0L / 192 + r * (-1.0L / 640 + r * 17 / 14'336));
  return static_cast<double>(factor * std::sqrt(x) * std::exp(series / x));
}

}  // namespace tangentia
