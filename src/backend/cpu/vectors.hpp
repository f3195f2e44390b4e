#pragma once

#include <span>

#include "backend/simd/vector_loops.hpp"
#include "core/numbers.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia {

using simd::add_scaled;
using simd::dot;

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
