#pragma once

#include <limits>
#include <span>

#include "simd/vector_loops.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia {

using simd::add_scaled;
using simd::dot;

inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
inline constexpr double kEpsilon32 = std::numeric_limits<float>::epsilon();
/// Of a kernel value that is computed in double precision, relative to √(K(x,x) K(x',x')).
inline constexpr double kEntryRounding = 4 * kEpsilon;

constexpr double square(double value) { return value * value; }
constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) {
  return ceil_div(value, multiple) * multiple;
}

void scale(std::span<double> values, double factor);

/// Multiplies each column by its weight.
void weigh_columns(View<double> rows, std::span<const double> weights);

/// The upper one, of at least one value.
double median(Vector values);

/// Subtracts the mean, and returns it.
double centre(std::span<double> values);

/// Scales to unit length, unless it is zero, and returns the length it had.
double normalize(std::span<double> values);

/// The rows, scaled to unit length. Throws if one is zero or not finite.
Matrix unit_rows(MatrixView x);

/// Removes from `vector` its components along the orthonormal rows of `basis`, to working
/// precision, and returns the norm of what is left.
double orthogonalize(MatrixView basis, std::span<double> vector);

/// Orthonormalises rows of about unit norm in place, and returns the independent ones.
MatrixView independent_rows(View<double> rows);

}  // namespace tangentia
