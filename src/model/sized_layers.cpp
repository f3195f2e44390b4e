#include "model/sized_layers.hpp"

#include <algorithm>

#include "core/require.hpp"

namespace tangentia {
namespace {

constexpr Index kMaxWidth = 1'000'000'000;

SizedParameters size_parameters(const Parameters& parameters, Index fan_in) {
  const double multiplier = parameters.multiplier.at(fan_in);
  const double std = parameters.std.at(fan_in);
  require_non_negative(multiplier, "a layer's multiplier");
  require_non_negative(std, "a layer's initial standard deviation");
  return {multiplier, std, parameters.distribution, parameters.trained && multiplier > 0};
}

}  // namespace

std::vector<SizedLayer> size_layers(const Network& network, Index inputs, Index outputs) {
  require_within(network.depth(), 1, kMaxDepth, "the number of hidden layers");
  const double leak = network.activation == Activation::leaky_relu ? network.leak : 0;
  require(leak >= 0 && leak < 1, "the leak is ", leak, "; it must be at least 0 and below 1");
  std::vector<SizedLayer> sized;
  for (const Layer& layer : network.layers) {
    const bool readout = std::ssize(sized) == network.depth();
    const Index width = readout ? outputs : layer.width;
    require_within(width, 1, kMaxWidth, "the width");
    require(!layer.residual || (!sized.empty() && !readout && width == inputs),
            "a residual layer must lie between a hidden layer of its own width and the readout");
    sized.push_back({inputs, width, size_parameters(layer.weights, inputs),
                     size_parameters(layer.bias, inputs), layer.residual, network.activation,
                     leak});
    inputs = width;
  }
  return sized;
}

void require_trained_layer(std::span<const SizedLayer> layers) {
  require(std::ranges::any_of(layers, &SizedLayer::trained),
          "every layer is frozen, so the network cannot learn; leave one to be trained");
}

double unit_count(std::span<const SizedLayer> layers) {
  double count = 0;
  for (const SizedLayer& layer : layers) count += static_cast<double>(layer.outputs);
  return count;
}

double parameter_count(std::span<const SizedLayer> layers) {
  double count = 0;
  for (const SizedLayer& layer : layers) {
    count += static_cast<double>(layer.inputs + 1) * static_cast<double>(layer.outputs);
  }
  return count;
}

}  // namespace tangentia
