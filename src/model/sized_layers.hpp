#pragma once

#include <string_view>
#include <vector>

#include "tangentia/network.hpp"

namespace tangentia {

/// `Parameters` once the fan-in is known.
struct SizedParameters {
  double multiplier = 0;
  double std = 0;
  Distribution distribution = Distribution::normal;
  bool trained = false;  ///< False also where the multiplier is 0.

  /// The variance of multiplier · entry at initialisation.
  [[nodiscard]] double variance() const { return multiplier * multiplier * std * std; }
  /// A gradient step moves multiplier · entry this much faster than it would move a plain weight.
  [[nodiscard]] double gain() const { return trained ? multiplier * multiplier : 0; }
};

struct SizedLayer {
  Index inputs = 0;
  Index outputs = 0;
  SizedParameters weights;
  SizedParameters bias;
  bool residual = false;
  Activation activation = Activation::relu;
  double leak = 0;  ///< 0 but for the leaky ReLU.

  [[nodiscard]] bool trained() const { return weights.trained || bias.trained; }
};

/// Checks the network and fixes its sizes, for `inputs` that are already encoded.
/// Kernels and models both start here.
std::vector<SizedLayer> size_layers(const Network& network, Index inputs, Index outputs);

/// The same for a convolutional network too, whose layers' inputs are those under the filter.
std::vector<SizedLayer> size_any_layers(const Network& network, Index inputs, Index outputs);

/// Checks it against the size of the points, and fixes its width.
Convolution convolution_of(const Network& network, Index inputs);
[[noreturn]] void reject_convolution(std::string_view wanted);

void require_trained_layer(std::span<const SizedLayer> layers);

/// These count in floating point, so that an absurd size is refused and does not overflow.
double unit_count(std::span<const SizedLayer> layers);
double parameter_count(std::span<const SizedLayer> layers);

}  // namespace tangentia
