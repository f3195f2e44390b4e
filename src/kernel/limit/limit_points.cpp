#include "kernel/limit/limit_points.hpp"

#include "backend/cpu/parallel.hpp"
#include "kernel/limit/duals.hpp"

namespace tangentia {

using simd::kPanel;

template <class T>
LimitPoints<T>::LimitPoints(std::span<const KernelLayer> layers, MatrixView x, bool normalize,
                            int threads)
    : KernelPoints<T>(x.rows()),
      dual_(dual_of(layers[0].dual.activation, layers[0].dual.leak,
                    std::is_same_v<T, float> ? Precision::float32 : Precision::float64)),
      fields_(std::ssize(layers) * simd::kFields, x.rows()),
      directions_(x.rows(), x.cols()) {
  for (const KernelLayer& layer : layers) {
    terms_.push_back(
        {static_cast<T>(layer.carried), static_cast<T>(layer.bias_gain), layer.residual});
  }
  parallel_for(ceil_div(x.rows(), kPanel<T>), threads, [&](Index panel, int /*worker*/) {
    const Index first = panel * kPanel<T>;
    Vector fields(fields_.rows());
    for (Index i = first; i < std::min(first + kPanel<T>, x.rows()); ++i) {
      const double length = norm(x.row(i));
      const double divisor = length > 0 ? length : 1;
      std::ranges::transform(x.row(i), directions_.rows().row(i).begin(),
                             [divisor](double value) { return static_cast<T>(value / divisor); });
      this->diagonal_[i] =
          trace_point(layers, length / std::sqrt(x.cols()), normalize, fields).diagonal;
      for (Index field = 0; field < fields_.rows(); ++field)
        fields_(field, i) = static_cast<T>(fields[field]);
    }
    directions_.pack(first);
  });
}

template <class T>
void LimitPoints<T>::compute(Index first_row, const KernelPoints<T>& columns, Index first_col,
                             View<T> tile) const {
  const auto& others = static_cast<const LimitPoints&>(columns);
  directions_.multiply(first_row, others.directions_, first_col, tile);
  simd::map_kernel(simd::KernelMap<T>{
      .tile = tile,
      .dual = dual_,
      .layers = terms_,
      .row_fields = fields_.view().block(0, first_row, fields_.rows(), tile.rows()),
      .column_fields = others.fields_.view().block(0, first_col, fields_.rows(), tile.cols()),
      .row_directions = directions_.rows().slice(first_row, tile.rows()),
      .column_panels = others.directions_.panels(first_col)});
}

template class LimitPoints<float>;
template class LimitPoints<double>;

}  // namespace tangentia
