#include "kernel/finite_kernel.hpp"

#include "model/passes.hpp"
#include "spectral/dense.hpp"

namespace tangentia {

Matrix finite_gram(const Model<double>& model, MatrixView x) {
  // Each point passes through the network once for each output.
  const Index outputs = model.layers.back().outputs;
  const Rows all{0, x.rows() * outputs};
  std::vector<Index> points(all.count);
  for (Index i = 0; i < all.count; ++i) points[i] = i / outputs;
  const Matrix repeated = select_rows(x, points);
  Passes<double> passes(model, all.count, true);
  passes.forward(repeated, all);
  for (Index i = 0; i < all.count; ++i) passes.slopes(model.depth(), all)(i, i % outputs) = 1;
  passes.backward(all);

  Matrix gram(all.count, all.count);
  for (Index l = 0; l <= model.depth(); ++l) {
    const SizedLayer& layer = model.layers[l];
    if (!layer.trained()) continue;
    const MatrixView inputs = l == 0 ? repeated.view() : passes.outputs(l - 1, all);
    const Matrix input_products = row_products(inputs, inputs);
    const Matrix slope_products = row_products(passes.slopes(l, all), passes.slopes(l, all));
    for (Index i = 0; i < gram.size(); ++i) {
      gram.data()[i] += slope_products.data()[i] *
                        (layer.weights.gain() * input_products.data()[i] + layer.bias.gain());
    }
  }
  return gram;
}

}  // namespace tangentia
