#include "kernel/tiles.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "base/require.hpp"
#include "simd/product.hpp"

namespace tangentia {

using simd::kPanel;

template <class T>
KernelPoints<T>::KernelPoints(std::span<const KernelLayer> layers, MatrixView x, bool normalize,
                              int threads)
    : fields_(std::ssize(layers) * simd::kFields, x.rows()),
      storage_(x.rows() * x.cols()),
      directions_(storage_.data(), x.rows(), x.cols()),
      panels_(round_up(x.rows(), kPanel<T>) * x.cols()),
      diagonal_(x.rows()) {
  for (const KernelLayer& layer : layers) {
    terms_.push_back(
        {static_cast<T>(layer.carried), static_cast<T>(layer.bias_gain), layer.residual});
  }
  const Index dimension = x.cols();
  parallel_for(ceil_div(size(), kPanel<T>), threads, [&](Index panel, int /*worker*/) {
    const Index first = panel * kPanel<T>;
    const Index count = std::min(kPanel<T>, size() - first);
    Vector fields(fields_.rows());
    for (Index i = first; i < first + count; ++i) {
      const double length = norm(x.row(i));
      const double divisor = length > 0 ? length : 1;
      std::ranges::transform(x.row(i), directions_.row(i).begin(),
                             [divisor](double value) { return static_cast<T>(value / divisor); });
      diagonal_[i] = trace_point(layers, length / std::sqrt(dimension), normalize, fields).diagonal;
      for (Index field = 0; field < fields_.rows(); ++field) {
        fields_(field, i) = static_cast<T>(fields[field]);
      }
    }
    const View<T> packed(panels_.data() + first * dimension, dimension, kPanel<T>);
    for (Index k = 0; k < dimension; ++k) {
      for (Index i = 0; i < kPanel<T>; ++i)
        packed(k, i) = i < count ? directions_(first + i, k) : 0;
    }
  });
}

template <class T>
void KernelPoints<T>::compute(Index first_row, const KernelPoints& columns, Index first_col,
                              View<T> tile) const {
  const Index dimension = directions_.cols();
  const View<const T> rows = directions_.slice(first_row, tile.rows());
  const T* panels = columns.panels_.data() + first_col * dimension;
  for (Index col = 0; col < tile.cols(); col += kPanel<T>) {
    const Index count = std::min(kPanel<T>, tile.cols() - col);
    simd::multiply(
        simd::Product<T>{.out = tile.block(0, col, tile.rows(), count),
                         .left = rows,
                         .right = {panels + col * dimension, dimension, count, kPanel<T>}});
  }
  simd::map_kernel(simd::KernelMap<T>{
      .tile = tile,
      .layers = terms_,
      .row_fields = fields_.view().block(0, first_row, fields_.rows(), tile.rows()),
      .column_fields = columns.fields_.view().block(0, first_col, fields_.rows(), tile.cols()),
      .row_directions = rows,
      .column_panels = panels});
}

template class KernelPoints<float>;
template class KernelPoints<double>;

Vector kernel_diagonal(std::span<const KernelLayer> layers, MatrixView x) {
  Vector diagonal(x.rows());
  std::ranges::transform(trace_points(layers, x, false), diagonal.begin(), &PointTrace::diagonal);
  return diagonal;
}

bool fits_float32(std::span<const KernelLayer> layers, MatrixView x) {
  return std::ranges::all_of(trace_points(layers, x, false), &PointTrace::fits_float32);
}

TilePosition lower_tile(Index number) {
  const auto row = static_cast<Index>((std::sqrt(8 * static_cast<double>(number) + 1) - 1) / 2);
  return {row, number - lower_tile_number(row, 0)};
}

std::vector<KernelLayer> checked_layers(const Network& network, MatrixView x,
                                        const KernelOptions& options) {
  require_data(x, "the input");
  require_non_negative(options.ridge, "the ridge");
  return kernel_layers(network, x.cols(), options.kind);
}

}  // namespace tangentia
