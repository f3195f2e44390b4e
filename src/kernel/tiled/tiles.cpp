#include "kernel/tiled/tiles.hpp"

#include "backend/simd/elementwise.hpp"
#include "backend/simd/product.hpp"

namespace tangentia {

using simd::kPanel;

template <class T>
void PackedRows<T>::pack(Index first) {
  const Index count = std::min(kPanel<T>, rows_ - first);
  const View<T> packed(panels_.data() + first * cols_, cols_, kPanel<T>);
  if (count < kPanel<T>) std::fill_n(packed.data(), cols_ * kPanel<T>, T{0});
  simd::transpose(simd::Transposition<T>{packed, rows().slice(first, count)});
}

template <class T>
void PackedRows<T>::multiply(Index first_row, const PackedRows& columns, Index first_col,
                             View<T> tile) const {
  // A tile on the diagonal is symmetric, so what lies above each panel is copied from its left.
  // The last panel may have padding, which only the product fills.
  const bool symmetric = &columns == this && first_row == first_col && tile.rows() == tile.cols();
  for (Index col = 0; col < tile.cols(); col += kPanel<T>) {
    const Index count = std::min(kPanel<T>, tile.cols() - col);
    const Index above = symmetric && count == kPanel<T> ? col : 0;
    simd::multiply(
        simd::Product<T>{.out = tile.block(above, col, tile.rows() - above, count),
                         .left = rows().slice(first_row + above, tile.rows() - above),
                         .right = {columns.panels(first_col + col), cols_, count, kPanel<T>}});
    if (above > 0) {
      simd::transpose(simd::Transposition<T>{tile.block(0, col, above, count),
                                             tile.block(col, 0, count, above)});
    }
  }
}

template class PackedRows<float>;
template class PackedRows<double>;

}  // namespace tangentia
