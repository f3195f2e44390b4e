#include "model/passes.hpp"

#include <algorithm>

#include "backend/cpu/parallel.hpp"
#include "backend/simd/activation.hpp"
#include "backend/simd/elementwise.hpp"
#include "backend/simd/product.hpp"

namespace tangentia {
namespace {

// Units that one task transposes: a cache line of floats, so that tasks share no line.
constexpr Index kTransposedUnits = 16;

}  // namespace

template <class T>
Passes<T>::Passes(const Model<T>& model, Index capacity, bool with_backward)
    : model_(model),
      layers_(model.layers.size()),
      first_trained_(std::ranges::find_if(model.layers, &SizedLayer::trained) -
                     model.layers.begin()) {
  const double values = static_cast<double>(capacity) * unit_count(model.layers);
  require_memory(4 * sizeof(T) * values, "the activations of a network of this width and depth");
  Index skip_width = 0;
  for (Index l = 0; l <= model.depth(); ++l) {
    const SizedLayer& layer = model.layers[l];
    layers_[l].outputs = {capacity, layer.outputs};
    if (with_backward) layers_[l].slopes = {capacity, layer.outputs};
    if (!is_relu()) layers_[l].derivatives = {capacity, layer.outputs};
    if (layer.residual) {
      layers_[l].branch = {capacity, layer.outputs};
      skip_width = std::max(skip_width, layer.outputs);
    }
    if (l == 0) continue;
    layers_[l].transposed = {layer.inputs, layer.outputs};
    for (Index unit = 0; unit < layer.outputs; unit += kTransposedUnits) transpose(l, unit);
  }
  if (with_backward) skipped_ = {capacity, skip_width};
}

template <class T>
void Passes<T>::transpose(Index layer, Index first_unit) {
  const View<const T> weights = model_.arrays[layer].weights.view();
  const Index units = std::min(kTransposedUnits, weights.rows() - first_unit);
  simd::transpose(simd::Transposition<T>{
      .out = layers_[layer].transposed.view().block(0, first_unit, weights.cols(), units),
      .in = weights.slice(first_unit, units)});
}

template <class T>
void Passes<T>::refresh(int threads) {
  std::vector<std::pair<Index, Index>> tasks;
  for (Index l = 1; l <= model_.depth(); ++l) {
    const SizedLayer& layer = model_.layers[l];
    for (Index unit = 0; layer.weights.trained && unit < layer.outputs; unit += kTransposedUnits) {
      tasks.emplace_back(l, unit);
    }
  }
  parallel_for(std::ssize(tasks), threads, [&](Index task, int /*worker*/) {
    transpose(tasks[task].first, tasks[task].second);
  });
}

template <class T>
void Passes<T>::forward(View<const T> x, Rows rows) {
  for (Index l = 0; l <= model_.depth(); ++l) {
    const SizedLayer& layer = model_.layers[l];
    LayerState& state = layers_[l];
    const View<T> out = slice(state.outputs, rows);
    const View<T> branch = layer.residual ? slice(state.branch, rows) : out;
    simd::multiply(
        simd::Product<T>{.out = branch,
                         .left = x,
                         .right = weights_by_input(l),
                         .addend = {model_.arrays[l].bias.row(0), rows.count, layer.outputs, 0},
                         .rectify = l < model_.depth() && is_relu()});
    if (l < model_.depth() && !is_relu()) {
      simd::activate(simd::Activating<T>{layer.activation, static_cast<T>(layer.leak), branch,
                                         slice(state.derivatives, rows)});
    }
    if (layer.residual) simd::add(simd::Entrywise<T>{out, x, activity(l, rows)});
    x = out;
  }
}

template <class T>
void Passes<T>::backward(Rows rows) {
  for (Index l = model_.depth(); l > first_trained_; --l) {
    const SizedLayer& layer = model_.layers[l];
    const View<T> skipped = skipped_.view().block(rows.first, 0, rows.count, layer.inputs);
    simd::Product<T> product{.out = slopes(l - 1, rows),
                             .left = slopes(l, rows),
                             .right = model_.arrays[l].weights.view()};
    if (layer.residual) product.addend = skipped;
    const bool skips = model_.layers[l - 1].residual;
    if (skips) product.out = skipped;
    if (!skips && is_relu()) product.gate = activity(l - 1, rows);
    simd::multiply(product);
    if (skips || !is_relu()) times_derivatives(l - 1, rows, product.out, slopes(l - 1, rows));
  }
}

template <class T>
void Passes<T>::times_derivatives(Index layer, Rows rows, View<const T> values, View<T> out) const {
  if (is_relu()) return simd::gate(simd::Entrywise<T>{out, values, activity(layer, rows)});
  simd::times(simd::Entrywise<T>{out, values, slice(layers_[layer].derivatives, rows)});
}

Index slice_size(std::span<const SizedLayer> layers, Index points, int workers) {
  // A longer slice uses each weight more often, but two of its layers should fit in the cache.
  const Index widest = std::ranges::max(layers, {}, &SizedLayer::outputs).outputs;
  const Index most = std::clamp<Index>(131'072 / widest, 48, 252);
  const Index slices = round_up(ceil_div(points, most), workers);
  return round_up(ceil_div(points, slices), simd::kProductRows);
}

template <class T>
void visit_slices(const Model<T>& model, View<const T> x, const Execution& execution,
                  const std::function<void(const Passes<T>&, Rows, Index, int)>& visit) {
  const int workers = worker_count(execution.threads);
  const Index size = slice_size(model.layers, x.rows(), workers);
  const Index slices = ceil_div(x.rows(), size);
  Passes<T> passes(model, size * std::min<Index>(workers, slices), false);
  parallel_stage("forward pass", slices, execution, [&](Index slice, int worker) {
    const Rows rows{worker * size, std::min(size, x.rows() - slice * size)};
    passes.forward(x.slice(slice * size, rows.count), rows);
    visit(passes, rows, slice * size, worker);
  });
}

template <class T>
Matrix outputs_of(const Model<T>& model, View<const T> x, const Execution& execution) {
  Matrix outputs = Matrix::uninitialized(x.rows(), model.layers.back().outputs);
  visit_slices<T>(model, x, execution, [&](const Passes<T>& passes, Rows rows, Index first, int) {
    convert(passes.outputs(model.depth(), rows), outputs.view().slice(first, rows.count));
  });
  return outputs;
}

template class Passes<float>;
template class Passes<double>;
template void visit_slices(const Model<float>&, View<const float>, const Execution&,
                           const std::function<void(const Passes<float>&, Rows, Index, int)>&);
template void visit_slices(const Model<double>&, View<const double>, const Execution&,
                           const std::function<void(const Passes<double>&, Rows, Index, int)>&);
template Matrix outputs_of(const Model<float>&, View<const float>, const Execution&);
template Matrix outputs_of(const Model<double>&, View<const double>, const Execution&);

}  // namespace tangentia
