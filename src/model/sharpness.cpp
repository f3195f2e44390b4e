#include "model/sharpness.hpp"

#include <algorithm>
#include <cmath>

#include "model/encoding.hpp"
#include "model/sized_layers.hpp"

namespace tangentia {

// A chain of L linear layers with the gain g is flattest when each has the gain g^(1/L). Each layer
// then adds (size of y / g^(1/L))² to the eigenvalue.
double fitted_top_eigenvalue(const Network& network, MatrixView x, MatrixView y) {
  double layers = 0;
  double log_input = std::log(has_encoding(network) ? norm(encode(network, x.slice(0, 1)))
                                                    : norm(x) / std::sqrt(x.rows()));
  for (const Layer& layer : network.layers) {
    if (layer.weights.multiplier.fan_in_power != 0) return 0;
  }
  for (const SizedLayer& layer : size_layers(network, encoded_size(network, x.cols()), y.cols())) {
    if (layer.residual) continue;
    if (!layer.weights.trained && layer.activation == Activation::sine) return 0;  // No gain.
    layers += layer.weights.trained;
    // A frozen layer has the gain that it was drawn with.
    log_input +=
        std::log(layer.weights.trained
                     ? layer.weights.multiplier
                     : std::sqrt(layer.weights.variance() *
                                 static_cast<double>(std::max(layer.inputs, layer.outputs))));
  }
  if (layers < 2) return 0;
  const double log_output = std::log(norm(y) / std::sqrt(y.rows() * y.cols()));
  return layers * std::exp(2 * (log_output - (log_output - log_input) / layers));
}

}  // namespace tangentia
