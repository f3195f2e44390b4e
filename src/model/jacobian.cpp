#include "model/jacobian.hpp"

#include "backend/cpu/parallel.hpp"
#include "backend/simd/elementwise.hpp"
#include "backend/simd/product.hpp"

namespace tangentia {

Jacobian::Jacobian(const Model<double>& model, MatrixView x, int threads)
    : model_(model), threads_(threads), x_(x), passes_(model, x.rows(), true), ones_(x.rows(), 1) {
  for (const SizedLayer& layer : model.layers)
    direction_.push_back(
        {{layer.weights.trained ? layer.inputs : 0, layer.outputs}, {1, layer.outputs}});
  for_slices([&](Rows rows) { passes_.forward(inputs(0, rows), rows); });
}

double Jacobian::bytes(std::span<const SizedLayer> layers, Index points) {
  const double each_point = static_cast<double>(layers[0].inputs + 64) + 5 * unit_count(layers);
  return 8 * (static_cast<double>(points) * each_point + 4 * parameter_count(layers));
}

double Jacobian::operations(std::span<const SizedLayer> layers, Index points) {
  // Each unit is also read and written a few times, and the readout is padded.
  return static_cast<double>(points) *
         (8 * parameter_count(layers) - 4 * parameter_count(layers.first(1)) +
          100 * unit_count(layers));
}

void Jacobian::for_slices(const std::function<void(Rows)>& visit) const {
  const Index size = slice_size(model_.layers, x_.rows(), worker_count(threads_));
  parallel_for(ceil_div(x_.rows(), size), threads_, [&](Index slice, int /*worker*/) {
    visit({slice * size, std::min(size, x_.rows() - slice * size)});
  });
}

MatrixView Jacobian::inputs(Index layer, Rows rows) const {
  return layer == 0 ? x_.view().slice(rows.first, rows.count) : passes_.outputs(layer - 1, rows);
}

void Jacobian::pull(MatrixView slopes) {
  constexpr Index kBlockInputs = 8 * simd::kProductRows;
  for_slices([&](Rows rows) {
    convert(slopes.slice(rows.first, rows.count), passes_.slopes(model_.depth(), rows));
    passes_.backward(rows);
  });
  const Rows all{0, x_.rows()};
  std::vector<simd::Product<double>> blocks;
  for (Index l = 0; l <= model_.depth(); ++l) {
    const auto add = [&](View<double> out, MatrixView left) {
      blocks.push_back(
          {.out = out, .left = left, .right = passes_.slopes(l, all), .transpose_left = true});
    };
    auto& [weights, bias] = direction_[l];
    for (Index first = 0; first < weights.rows(); first += kBlockInputs) {
      const Index count = std::min(kBlockInputs, weights.rows() - first);
      add(weights.view().slice(first, count), inputs(l, all).block(0, first, all.count, count));
    }
    if (model_.layers[l].bias.trained) add(bias.view(), {ones_.data(), all.count, 1});
  }
  parallel_for(std::ssize(blocks), threads_,
               [&](Index block, int /*worker*/) { simd::multiply(blocks[block]); });
}

void Jacobian::take_weights() {
  for (Index l = 0; l <= model_.depth(); ++l) {
    if (model_.layers[l].weights.trained)
      convert(passes_.weights_by_input(l), direction_[l].weights.view());
    if (model_.layers[l].bias.trained)
      convert(model_.arrays[l].bias.view(), direction_[l].bias.view());
  }
}

// The changes of each layer's outputs take the place of its slopes.
void Jacobian::push(View<double> changes) {
  for_slices([&](Rows rows) {
    for (Index l = 0; l <= model_.depth(); ++l) {
      const View<double> change = passes_.slopes(l, rows);
      MatrixView sum{direction_[l].bias.row(0), rows.count, change.cols(), 0};
      const auto add = [&](MatrixView left, MatrixView right) {
        simd::multiply(simd::Product<double>{
            .out = change, .left = left, .right = right, .addend = std::exchange(sum, change)});
      };
      if (model_.layers[l].weights.trained) add(inputs(l, rows), direction_[l].weights.view());
      if (l > 0) add(passes_.slopes(l - 1, rows), passes_.weights_by_input(l));
      if (sum.data() != change.data()) convert(sum, change);
      if (l < model_.depth()) passes_.times_derivatives(l, rows, change, change);
      if (model_.layers[l].residual)
        simd::add(simd::Entrywise<double>{change, change, passes_.slopes(l - 1, rows)});
    }
    convert(passes_.slopes(model_.depth(), rows), changes.slice(rows.first, rows.count));
  });
}

}  // namespace tangentia
