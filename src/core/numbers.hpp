#pragma once

#include <limits>

#include "tangentia/matrix.hpp"

namespace tangentia {

inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kEpsilon32 = std::numeric_limits<float>::epsilon();
/// Of a kernel value that is computed in double precision, relative to √(K(x,x) K(x',x')).
inline constexpr double kEntryRounding = 4 * kEpsilon;

constexpr double square(double value) { return value * value; }
constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace tangentia
