#include "kernel/finite/finite_points.hpp"

#include "backend/cpu/parallel.hpp"
#include "core/require.hpp"

#include "backend/simd/elementwise.hpp"
#include "backend/simd/product.hpp"

namespace tangentia {
namespace {

using simd::kPanel;

template <class T>
double copy_scaled(std::span<const double> source, double factor, std::span<T> target) {
  std::ranges::transform(source, target.begin(),
                         [factor](double value) { return static_cast<T>(factor * value); });
  return square(factor) * dot(source, source);
}

}  // namespace

template <class T>
std::unique_ptr<Passes<double>> FinitePoints<T>::passes_for(const Model<double>& model,
                                                            Index points, int threads) {
  const Index panels = ceil_div(points * model.layers.back().outputs, kPanel<T>);
  return std::make_unique<Passes<double>>(
      model, kPanel<T> * std::min<Index>(worker_count(threads), panels), true);
}

template <class T>
FinitePoints<T>::FinitePoints(const Model<double>& model, MatrixView x, bool normalize, int threads,
                              Passes<double>& passes)
    : KernelPoints<T>(x.rows() * model.layers.back().outputs), outputs_(this->size()) {
  const Index size = this->size();
  const Index outputs = model.layers.back().outputs;
  require_memory(2.0 * sizeof(T) * static_cast<double>(size) *
                     (2 * unit_count(model.layers) + static_cast<double>(x.cols())),
                 "the finite-width kernel of this many points and outputs");
  for (Index l = 0; l <= model.depth(); ++l) {
    const SizedLayer& layer = model.layers[l];
    if (layer.trained())
      factors_.push_back(
          {l, {size, (layer.weights.trained ? layer.inputs : 0) + 1}, {size, layer.outputs}});
  }
  parallel_for(ceil_div(size, kPanel<T>), threads, [&](Index panel, int worker) {
    // Each point passes through the network once for each output.
    const Index first = panel * kPanel<T>;
    const Rows rows{worker * kPanel<T>, std::min(kPanel<T>, size - first)};
    std::vector<Index> points(rows.count);
    for (Index i = 0; i < rows.count; ++i) {
      points[i] = (first + i) / outputs;
      for (Index c = 0; c < outputs; ++c)
        passes.slopes(model.depth(), rows)(i, c) = c == (first + i) % outputs ? 1 : 0;
    }
    const Matrix repeated = select_rows(x, points);
    passes.forward(repeated, rows);
    passes.backward(rows);

    for (Index i = 0; i < rows.count; ++i) {
      outputs_[first + i] = passes.outputs(model.depth(), rows)(i, (first + i) % outputs);
      double& diagonal = this->diagonal_[first + i];
      for (auto& [l, inputs, slopes] : factors_) {
        const SizedLayer& layer = model.layers[l];
        const std::span<T> own = inputs.rows().row(first + i);
        const auto source =
            (l == 0 ? repeated.view() : passes.outputs(l - 1, rows)).row(i).first(own.size() - 1);
        own.back() = static_cast<T>(std::sqrt(layer.bias.gain()));
        diagonal +=
            (copy_scaled(source, std::sqrt(layer.weights.gain()), own) + layer.bias.gain()) *
            copy_scaled(passes.slopes(l, rows).row(i), 1, slopes.rows().row(first + i));
      }
      require(diagonal < 1e303, "a kernel value is ", diagonal,
              ", outside the range of double precision; scale the inputs");
      if (!normalize || diagonal == 0) continue;
      for (auto& [l, inputs, slopes] : factors_) {
        copy_scaled(passes.slopes(l, rows).row(i), 1 / std::sqrt(diagonal),
                    slopes.rows().row(first + i));
      }
      diagonal = 1;
    }
    for (Factors& factors : factors_) {
      factors.inputs.pack(first);
      factors.slopes.pack(first);
    }
  });
}

template <class T>
void FinitePoints<T>::compute(Index first_row, const KernelPoints<T>& columns, Index first_col,
                              View<T> tile) const {
  const auto& others = static_cast<const FinitePoints&>(columns).factors_;
  detail::Storage<T> scratch(2 * tile.rows() * kPanel<T>);
  for (Index col = 0; col < tile.cols(); col += kPanel<T>) {
    const View<T> out = tile.block(0, col, tile.rows(), std::min(kPanel<T>, tile.cols() - col));
    const View<T> inputs(scratch.data(), out.rows(), out.cols(), kPanel<T>);
    const View<T> slopes(scratch.data() + out.rows() * kPanel<T>, out.rows(), out.cols(),
                         kPanel<T>);
    for (std::size_t l = 0; l < factors_.size(); ++l) {
      factors_[l].inputs.multiply(first_row, others[l].inputs, first_col + col, inputs);
      factors_[l].slopes.multiply(first_row, others[l].slopes, first_col + col, slopes);
      const simd::Entrywise<T> job{out, inputs, slopes};
      l == 0 ? simd::times(job) : simd::add_product(job);
    }
  }
}

template <class T>
void FinitePoints<T>::add_gradients(std::span<const double> coefficients, Model<T>& model,
                                    int threads) const {
  for (const Factors& factors : factors_) {
    const SizedLayer& layer = model.layers[factors.layer];
    LayerArrays<T>& arrays = model.arrays[factors.layer];
    View<const T> left = factors.slopes.rows();
    for (Index i = 0; i < left.rows(); ++i) {
      const double factor = layer.bias.gain() * coefficients[i];
      for (Index j = 0; j < left.cols(); ++j)
        arrays.bias(0, j) += static_cast<T>(factor * left(i, j));
    }
    if (!layer.weights.trained) continue;
    View<const T> right = factors.inputs.rows().block(0, 0, left.rows(), layer.inputs);
    if (factors.layer == 0) std::swap(left, right);
    parallel_for(ceil_div(right.cols(), kPanel<T>), threads, [&](Index panel, int /*worker*/) {
      const Index first = panel * kPanel<T>;
      Padded<T> scaled(right.rows(), std::min(kPanel<T>, right.cols() - first));
      for (Index i = 0; i < scaled.rows(); ++i) {
        const double factor = layer.weights.multiplier * coefficients[i];
        for (Index j = 0; j < scaled.cols(); ++j)
          scaled(i, j) = static_cast<T>(factor * right(i, first + j));
      }
      const View<T> out = arrays.weights.view().block(0, first, left.cols(), scaled.cols());
      simd::multiply(simd::Product<T>{
          .out = out, .left = left, .right = scaled.view(), .transpose_left = true, .addend = out});
    });
  }
}

template class FinitePoints<float>;
template class FinitePoints<double>;

}  // namespace tangentia
