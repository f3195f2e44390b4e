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
  for (Index col = 0; col < tile.cols(); col += kPanel<T>) {
    const Index count = std::min(kPanel<T>, tile.cols() - col);
    simd::multiply(
        simd::Product<T>{.out = tile.block(0, col, tile.rows(), count),
                         .left = rows().slice(first_row, tile.rows()),
                         .right = {columns.panels(first_col + col), cols_, count, kPanel<T>}});
  }
}

template class PackedRows<float>;
template class PackedRows<double>;

}  // namespace tangentia
