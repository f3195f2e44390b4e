#pragma once

#include <cmath>

#include "backend/cpu/padded.hpp"

namespace tangentia {

/// Points in the form in which tiles of a kernel matrix are computed from them. Each stands for
/// one row of the matrix.
template <class T>
class KernelPoints {
 public:
  virtual ~KernelPoints() = default;

  [[nodiscard]] Index size() const { return std::ssize(diagonal_); }
  /// K(x_i, x_i).
  [[nodiscard]] const Vector& diagonal() const { return diagonal_; }

  /// Sets tile(i, j) to the kernel of this set's point first_row + i and point first_col + j of
  /// `columns`, which come from the same system. `first_col` is a multiple of kTile; the tile has
  /// at most kTile rows and columns, padded.
  virtual void compute(Index first_row, const KernelPoints& columns, Index first_col,
                       View<T> tile) const = 0;

 protected:
  explicit KernelPoints(Index size) : diagonal_(size) {}

  Vector diagonal_;
};

/// Rows that are also kept in transposed groups of kPanel<T>, as the right factor of a product.
template <class T>
class PackedRows {
 public:
  PackedRows(Index rows, Index cols)
      : rows_(rows),
        cols_(cols),
        values_(rows * cols),
        panels_(round_up(rows, simd::kPanel<T>) * cols) {}

  [[nodiscard]] View<T> rows() { return {values_.data(), rows_, cols_}; }
  [[nodiscard]] View<const T> rows() const { return {values_.data(), rows_, cols_}; }
  [[nodiscard]] const T* panels(Index first) const { return panels_.data() + first * cols_; }

  /// Once the rows of the group that begins at `first` are written.
  void pack(Index first);
  /// tile = these rows from `first_row` on, times the transposed `columns` from `first_col` on.
  void multiply(Index first_row, const PackedRows& columns, Index first_col, View<T> tile) const;

 private:
  Index rows_;
  Index cols_;
  detail::Storage<T> values_;
  detail::Storage<T> panels_;
};

/// A tile of the lower triangle. Tiles are numbered row by row.
struct TilePosition {
  Index row;
  Index col;
};
constexpr Index lower_tile_number(Index row, Index col) { return row * (row + 1) / 2 + col; }
inline TilePosition lower_tile(Index number) {
  const auto row = static_cast<Index>((std::sqrt(8 * static_cast<double>(number) + 1) - 1) / 2);
  return {row, number - lower_tile_number(row, 0)};
}

/// Rows or columns of tile `tile` in a matrix with `size` of them.
constexpr Index tile_extent(Index tile, Index size) {
  return std::min(simd::kTile, size - tile * simd::kTile);
}

}  // namespace tangentia
