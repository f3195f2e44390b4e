#include "model/sized_layers.hpp"

#include <algorithm>

#include "core/require.hpp"

namespace tangentia {
namespace {

constexpr Index kMaxWidth = 1'000'000'000;
constexpr Index kMaxFilter = 1000;
constexpr Index kMaxSide = 1'000'000;

SizedParameters size_parameters(const Parameters& parameters, Index fan_in) {
  const double multiplier = parameters.multiplier.at(fan_in);
  const double std = parameters.std.at(fan_in);
  require_non_negative(multiplier, "a layer's multiplier");
  require_non_negative(std, "a layer's initial standard deviation");
  return {multiplier, std, parameters.distribution, parameters.trained && multiplier > 0};
}

}  // namespace

Convolution convolution_of(const Network& network, Index inputs) {
  Convolution shape = network.convolution.value_or({});
  require(network.encoding.kind == Encoding::Kind::none, "a convolution takes no encoding");
  require_within(shape.filter, 1, kMaxFilter, "the filter's size");
  require_within(shape.height, 1, kMaxSide, "the images' height");
  require_within(shape.channels, 1, kMaxSide, "the images' number of channels");
  if (shape.width == 0) shape.width = inputs / (shape.height * shape.channels);
  require_within(shape.width, 1, kMaxSide, "the images' width");
  require(shape.pixels() * shape.channels == inputs, "the shape ", shape.height, " x ", shape.width,
          " x ", shape.channels, " does not fit points of ", inputs, " values");
  return shape;
}

void reject_convolution(std::string_view wanted) {
  reject(wanted,
         " is not for a convolutional network, which has only its infinite-width kernels on given "
         "points; in Python, from_torch(net.to_torch(shape, outputs)) is the real network");
}

std::vector<SizedLayer> size_layers(const Network& network, Index inputs, Index outputs) {
  if (network.convolution) reject_convolution("this");
  return size_any_layers(network, inputs, outputs);
}

std::vector<SizedLayer> size_any_layers(const Network& network, Index inputs, Index outputs) {
  // A dense layer is a filter of one tap on one pixel.
  const Convolution shape = network.convolution
                                ? convolution_of(network, inputs)
                                : Convolution{.filter = 1, .width = 1, .channels = inputs};
  const Index read_pixels = shape.pooling == Pooling::average ? 1 : shape.pixels();
  inputs = shape.channels;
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
    const Index fan_in = inputs * (readout ? read_pixels : shape.taps());
    sized.push_back({fan_in, width, size_parameters(layer.weights, fan_in),
                     size_parameters(layer.bias, fan_in), layer.residual, network.activation,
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
