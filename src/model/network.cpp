#include "tangentia/network.hpp"

#include <cmath>
#include <numbers>

#include "core/require.hpp"

namespace tangentia {
namespace {

constexpr Parameters kAbsent{.multiplier = {0}, .std = {0}, .trained = false};

Network stack(const Layer& layer, Index depth, bool residual) {
  require_within(depth, 1, kMaxDepth, "the depth");
  Network network{.layers = std::vector<Layer>(depth + 1, layer)};
  for (Index i = 1; i < depth; ++i) network.layers[i].residual = residual;
  return network;
}

}  // namespace

double Scale::at(Index fan_in) const {
  return value / std::pow(static_cast<double>(fan_in), fan_in_power);
}

Network ntk_network(const NtkOptions& options) {
  require_positive(options.weight_std, "the weight std");
  require_non_negative(options.bias_std, "the bias std");
  return stack({.width = options.width,
                .weights = {.multiplier = {options.weight_std, 0.5}},
                .bias = {.multiplier = {options.bias_std}}},
               options.depth, options.residual);
}

Network two_layer_network(const TwoLayerOptions& options) {
  require_positive(options.weight_std, "the weight std");
  const Scale multiplier{options.bias == TwoLayerBias::homogeneous ? 1 / std::numbers::sqrt2 : 1};
  const Parameters weights{.multiplier = multiplier, .std = {options.weight_std}};
  Parameters bias = options.bias == TwoLayerBias::none ? kAbsent : weights;
  if (options.bias != TwoLayerBias::gaussian) bias.std = {0};
  const Parameters signs{
      .multiplier = {1, 0.5}, .distribution = Distribution::sign, .trained = false};
  return {.layers = {{.width = options.width, .weights = weights, .bias = bias},
                     {.weights = signs, .bias = kAbsent}},
          .paired = true};
}

Network standard_network(const StandardOptions& options) {
  if (options.weight_std) require_positive(*options.weight_std, "the weight std");
  if (options.bias_std) require_non_negative(*options.bias_std, "the bias std");
  const auto std_or_default = [](std::optional<double> std) {
    return std ? Scale{*std} : Scale{std::numbers::inv_sqrt3, 0.5};
  };
  Network network = stack(
      {.width = options.width,
       .weights = {.std = std_or_default(options.weight_std)},
       .bias = {.std = std_or_default(options.bias_std), .distribution = Distribution::uniform}},
      options.depth, options.residual);
  network.layers.back().bias = kAbsent;
  return network;
}

Network pytorch_network(const PytorchOptions& options) {
  const Parameters uniform{.std = {std::numbers::inv_sqrt3, 0.5},
                           .distribution = Distribution::uniform};
  Network network = stack({options.width, uniform, uniform}, options.depth, options.residual);
  network.start = Start::random;
  return network;
}

Network siren_network(const SirenOptions& options) {
  require_positive(options.omega, "omega");
  Network network = pytorch_network({options.depth, options.width, options.residual});
  network.activation = Activation::sine;
  for (Layer& layer : network.layers) {
    layer.weights.std = {std::numbers::sqrt2 / options.omega, 0.5};
    if (&layer != &network.layers.back())
      layer.weights.multiplier = layer.bias.multiplier = {options.omega};
  }
  network.layers[0].weights.std = {std::numbers::inv_sqrt3, 1};
  return network;
}

void freeze(Network& network, Index layer) {
  require_within(layer, 0, network.depth(), "the frozen layer (counting from 0)");
  network.layers[layer].weights.trained = false;
  network.layers[layer].bias.trained = false;
}

void scale_output(Network& network, double factor) {
  require_positive(factor, "the output scale");
  require(!network.layers.empty(), "the network has no layers");
  network.layers.back().weights.multiplier.value *= factor;
  network.layers.back().bias.multiplier.value *= factor;
}

}  // namespace tangentia
