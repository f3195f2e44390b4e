#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tangentia/activation.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia {

/// The number value / fan_in^fan_in_power, where fan_in counts the inputs of the layer.
struct Scale {
  double value = 1;
  double fan_in_power = 0;

  [[nodiscard]] double at(Index fan_in) const;
};

/// All have mean zero. `sign` takes the two values ±std.
enum class Distribution { normal, uniform, sign };

/// A layer's weights or its biases.
struct Parameters {
  Scale multiplier{};  ///< Applied in the forward pass; 0 removes the parameters.
  Scale std{};         ///< Standard deviation of the initial entries.
  Distribution distribution = Distribution::normal;
  bool trained = true;
};

/// Replaces a point x by the cosines, and then the sines, of 2π B x.
struct Encoding {
  enum class Kind {
    none,
    fourier,     ///< B has `count` normal rows of standard deviation `scale`, drawn from the seed.
    positional,  ///< B has the frequencies ½, 1, 2, ... along each axis, `count` of them.
  };
  Kind kind = Kind::none;
  Index count = 256;
  double scale = 1;
};

/// Computes z = weights.multiplier · W h + bias.multiplier · b. A hidden layer passes on the
/// activation φ(z).
struct Layer {
  Index width = 0;  ///< Ignored in the readout, which has one unit for each target column.
  Parameters weights{};
  Parameters bias{};
  bool residual = false;  ///< Passes on h + φ(z). Needs the width of the layer before.
};

/// A layer's W and b, before their multipliers.
struct LayerWeights {
  Matrix weights;  ///< outputs × inputs, as in PyTorch.
  Vector bias;
};
using Weights = std::vector<LayerWeights>;

enum class Start {
  zero,    ///< The initial output is subtracted from every later one.
  random,  ///< Training starts from the output of the initial weights.
};

enum class Pooling {
  flatten,  ///< The readout weighs each pixel of each channel.
  average,  ///< It weighs each channel's mean over the pixels.
};

/// Makes each hidden layer a convolution, with zero padding that keeps the size. A layer's width is
/// then its number of channels. A point lists its pixels row by row, with adjacent channels.
struct Convolution {
  Index filter = 3;  ///< Its side.
  Pooling pooling = Pooling::flatten;
  Index height = 1;  ///< 1 is a signal, whose filter has one row too.
  Index width = 0;   ///< 0 takes it from the size of the points.
  Index channels = 1;

  [[nodiscard]] Index pixels() const { return height * width; }
  [[nodiscard]] Index filter_height() const { return height == 1 ? 1 : filter; }
  [[nodiscard]] Index taps() const { return filter * filter_height(); }
};

/// The one description from which both kernels and trainable models are made.
/// The presets below return one; change any field afterwards.
struct Network {
  std::vector<Layer> layers;  ///< The hidden layers, then the readout.
  /// Under `Start::zero`, the last hidden layer's units come in equal pairs with opposite readout
  /// weights (Su and Yang), so that an even width leaves nothing to subtract.
  bool paired = false;
  Activation activation = Activation::relu;
  double leak = 0.01;  ///< The negative slope of `leaky_relu`, from 0 up to 1.
  Encoding encoding{};
  Start start = Start::zero;
  std::uint64_t seed = 0;  ///< Of the initial weights, and of the order of mini-batches.
  Weights weights{};       ///< If present, the initial weights, in place of a draw.
  /// Such a network has its infinite-width kernels and its initial weights, but is not trained
  /// here.
  std::optional<Convolution> convolution{};

  [[nodiscard]] Index depth() const { return std::ssize(layers) - 1; }
};

[[nodiscard]] inline bool is_pooled(const Network& network) {
  return network.convolution && network.convolution->pooling == Pooling::average;
}

inline constexpr Index kMaxDepth = 1000;

struct NtkOptions {
  Index depth = 2;  ///< Hidden layers.
  Index width = 1024;
  double weight_std = 1.4142135623730951;
  double bias_std = 0.1;
  bool residual = false;  ///< Skip connections around every hidden layer but the first.
};

/// Neural Tangents' convention: every layer is weight_std · W h / √fan_in + bias_std · b, with W
/// and b standard normal and trained.
[[nodiscard]] Network ntk_network(const NtkOptions& options = {});

enum class TwoLayerBias {
  none,         ///< z = w·x. Basri et al. (4), Su and Yang (12).
  zero,         ///< z = w·x + b with b starting at 0. Twice Basri et al. (11).
  homogeneous,  ///< That over √2. Basri et al. (11).
  gaussian,     ///< z = w·x + b with b drawn like the weights. Su and Yang (16).
};

struct TwoLayerOptions {
  Index width = 4000;
  double weight_std = 1;
  TwoLayerBias bias = TwoLayerBias::zero;
};

/// The papers' f = Σ a_j relu(z_j) / √width, with frozen random signs a_j.
[[nodiscard]] Network two_layer_network(const TwoLayerOptions& options = {});

struct StandardOptions {
  Index depth = 5;
  Index width = 256;
  std::optional<double> weight_std{};  ///< Default: 1 / √(3 fan_in).
  std::optional<double> bias_std{};    ///< Default: 1 / √(3 fan_in), or uniform in ±1 / √fan_in.
  bool residual = false;
};

/// The deep networks of Basri et al.: plain layers W h + b with normal weights, uniform biases and
/// no bias in the readout. Their kernel depends on the width.
[[nodiscard]] Network standard_network(const StandardOptions& options = {});

struct PytorchOptions {
  Index depth = 2;
  Index width = 256;
  bool residual = false;
};

/// torch.nn.Linear as it initialises itself, with `Start::random`. Uniform weights over few inputs
/// are far from normal, so forecast this and the next with `KernelKind::finite`.
[[nodiscard]] Network pytorch_network(const PytorchOptions& options = {});

struct SirenOptions {
  Index depth = 3;
  Index width = 256;
  double omega = 30;
  bool residual = false;
};

/// The layers sin(ω (W h + b)) of Sitzmann et al. (2020), with `Start::random`.
[[nodiscard]] Network siren_network(const SirenOptions& options = {});

/// The inputs of the first layer: `x` itself without an encoding.
[[nodiscard]] Matrix encode(const Network& network, MatrixView x);
[[nodiscard]] Index encoded_size(const Network& network, Index inputs);

/// Stops training the weights and biases of `network.layers[layer]`.
void freeze(Network& network, Index layer);

/// Multiplies the network's output. A larger factor keeps training nearer the linear regime.
void scale_output(Network& network, double factor);

}  // namespace tangentia
