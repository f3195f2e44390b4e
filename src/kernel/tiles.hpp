#pragma once

#include <vector>

#include "base/padded.hpp"
#include "kernel/recursion.hpp"
#include "simd/kernel_map.hpp"

namespace tangentia {

/// Points in the form in which tiles of a kernel matrix are computed from them.
template <class T>
class KernelPoints {
 public:
  KernelPoints(std::span<const KernelLayer> layers, MatrixView x, bool normalize, int threads);

  [[nodiscard]] Index size() const { return directions_.rows(); }
  /// K(x_i, x_i).
  [[nodiscard]] const Vector& diagonal() const { return diagonal_; }

  /// Sets tile(i, j) to the kernel of this set's point first_row + i and point first_col + j of
  /// `columns`. `first_col` is a multiple of kTile; the tile has at most kTile columns, padded.
  void compute(Index first_row, const KernelPoints& columns, Index first_col, View<T> tile) const;

 private:
  std::vector<simd::LayerTerms<T>> terms_;
  Padded<T> fields_;
  detail::Storage<T> storage_;
  View<T> directions_;
  detail::Storage<T> panels_;
  Vector diagonal_;
};

/// Below this many points the Gram matrix fits in a cache either way, and float32 gains little.
inline constexpr Index kFloat32Points = 1500;

/// K(x_i, x_i).
Vector kernel_diagonal(std::span<const KernelLayer> layers, MatrixView x);

/// Whether float32 has the range for this kernel on these points.
bool fits_float32(std::span<const KernelLayer> layers, MatrixView x);

/// A tile of the lower triangle. Tiles are numbered row by row.
struct TilePosition {
  Index row;
  Index col;
};
TilePosition lower_tile(Index number);
constexpr Index lower_tile_number(Index row, Index col) { return row * (row + 1) / 2 + col; }

/// Rows or columns of tile `tile` in a matrix with `size` of them.
constexpr Index tile_extent(Index tile, Index size) {
  return std::min(simd::kTile, size - tile * simd::kTile);
}

/// Checks what every kernel function takes, and returns the recursion.
std::vector<KernelLayer> checked_layers(const Network& network, MatrixView x,
                                        const KernelOptions& options);

}  // namespace tangentia
