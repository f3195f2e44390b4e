#include <algorithm>
#include <numbers>

#include "core/random.hpp"
#include "core/require.hpp"
#include "model/encoding.hpp"
#include "model/passes.hpp"
#include "tangentia/model.hpp"

namespace tangentia {
namespace {

void draw(std::span<double> values, const SizedParameters& parameters, Random& random) {
  if (parameters.multiplier == 0 || parameters.std == 0) return;
  for (double& value : values) {
    switch (parameters.distribution) {
      case Distribution::normal: value = random.normal(); break;
      case Distribution::uniform: value = std::numbers::sqrt3 * (2 * random.uniform() - 1); break;
      case Distribution::sign: value = random.uniform() < 0.5 ? -1 : 1; break;
    }
    value *= parameters.std;
  }
}

void pair_units(LayerWeights& hidden, Matrix& readout) {
  for (Index twin = 1; twin < hidden.weights.rows(); twin += 2) {
    std::ranges::copy(hidden.weights.row(twin - 1), hidden.weights.row(twin).begin());
    hidden.bias[twin] = hidden.bias[twin - 1];
    for (Index c = 0; c < readout.rows(); ++c) readout(c, twin) = -readout(c, twin - 1);
  }
}

}  // namespace

Weights initial_weights(const Network& network, Index inputs, Index outputs) {
  inputs = encoded_size(network, inputs);
  if (!network.weights.empty()) {
    const std::vector<SizedLayer> layers = size_layers(network, network.weights);
    require(layers.front().inputs == inputs && layers.back().outputs == outputs,
            "the network's weights are for ", layers.front().inputs, " inputs and ",
            layers.back().outputs, " outputs, but the data has ", inputs, " and ", outputs);
    return network.weights;
  }
  const std::vector<SizedLayer> layers = size_any_layers(network, inputs, outputs);
  // Training holds up to this many copies of each parameter.
  constexpr double kCopies = 8;
  require_memory(8 * kCopies * parameter_count(layers), "a network of this width and depth");
  Weights weights;
  for (const SizedLayer& layer : layers) {
    Random random(network.seed, Stream::weights, weights.size());
    weights.push_back({Matrix(layer.outputs, layer.inputs), Vector(layer.outputs)});
    draw(weights.back().weights.values(), layer.weights, random);
    draw(weights.back().bias, layer.bias, random);
  }
  if (network.paired && network.start == Start::zero) {
    pair_units(weights[network.depth() - 1], weights.back().weights);
  }
  return weights;
}

Matrix evaluate(const Network& network, const Weights& weights, MatrixView x,
                const Execution& execution) {
  require_data(x, "the input");
  if (has_encoding(network))
    return evaluate(without_encoding(network), weights, encode(network, x), execution);
  const Model<double> model(network, weights);
  require(x.cols() == model.layers[0].inputs, "the points have ", x.cols(),
          " columns but the weights are for ", model.layers[0].inputs);
  Matrix outputs = outputs_of(model, x, execution);
  if (network.start == Start::zero) {
    const Model<double> initial(network, initial_weights(network, x.cols(), outputs.cols()));
    add_scaled(outputs.values(), -1, outputs_of(initial, x, execution).values());
  }
  require_data(outputs, "the network's output");
  return outputs;
}

}  // namespace tangentia
