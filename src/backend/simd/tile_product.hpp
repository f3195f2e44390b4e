#pragma once

#include "backend/simd/layout.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia::simd {

/// Multiplies several vectors by a tile and by its transpose while reading the tile once, which is
/// what a symmetric matrix stored as one triangle needs. Each view has one vector in each row.
template <class T>
struct TileProduct {
  /// Readable, and finite, up to the next multiple of four rows and of the padding in columns.
  View<const T> tile;
  View<const T> at_rows;  ///< The vectors' entries that match the tile's rows, padded with zeros.
  View<const T> at_columns;  ///< Those that match its columns, padded with zeros.
  View<double> row_sums;     ///< += tile · at_columns.
  View<T> column_sums;       ///< += tileᵀ · at_rows.
};

void multiply_tile(const TileProduct<float>& job);
void multiply_tile(const TileProduct<double>& job);

}  // namespace tangentia::simd
