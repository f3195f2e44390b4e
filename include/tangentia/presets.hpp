#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tangentia/kernel.hpp"
#include "tangentia/learning.hpp"

// Networks by name, as the command line and Python describe them.

namespace tangentia {

enum class Preset { ntk, two_layer, standard, pytorch, siren, conv };

/// An absent value leaves the preset's default in force.
struct NetworkSettings {
  std::optional<Preset> preset;  ///< Default: ntk.
  std::optional<Index> depth;
  std::optional<Index> width;
  std::optional<double> weight_std;
  std::optional<double> bias_std;
  std::optional<TwoLayerBias> bias;
  std::optional<double> output_scale;
  std::optional<double> omega;
  std::optional<Activation> activation;
  std::optional<double> leak;
  std::optional<double> fourier_scale;
  std::optional<Index> fourier_features;
  std::optional<Index> positional;
  bool residual = false;
  std::vector<Index> freeze;  ///< Counting from 1; kReadout is the last.
  std::optional<Start> start;
  std::uint64_t seed = 0;
  // Each of these takes the place of one value above. The stds have a last entry for the readout.
  std::vector<Index> widths{};
  Vector weight_stds{};
  Vector bias_stds{};
  Vector omegas{};
  // These are for `conv`.
  std::optional<Index> filter{};
  std::optional<Pooling> pooling{};
  std::vector<Index> shape{};  ///< A length, or a height, a width and perhaps the channels.

  static constexpr Index kReadout = -1;

  /// If not, a command may choose a two-layer network that suits it.
  [[nodiscard]] bool names_a_family() const {
    return preset || depth || bias_std || residual || has_layer_lists();
  }
  [[nodiscard]] bool has_layer_lists() const {
    return !widths.empty() || !weight_stds.empty() || !bias_stds.empty() || !omegas.empty();
  }
  /// The presets that stand for a PyTorch program bring its loss, and need the finite kernel.
  [[nodiscard]] bool is_pytorch() const {
    return preset == Preset::pytorch || preset == Preset::siren;
  }
  [[nodiscard]] Loss default_loss() const { return is_pytorch() ? Loss::mse : Loss::half_mse; }
  [[nodiscard]] KernelKind default_kernel() const {
    return is_pytorch() ? KernelKind::finite : KernelKind::ntk;
  }
};

struct DescribedNetwork {
  Network network;
  std::string description;  ///< In one line.
};

/// Refuses settings that the preset has no use for.
[[nodiscard]] DescribedNetwork make_network(const NetworkSettings& settings);

/// Unless the settings name a family, a two-layer network that is wide enough for the theory.
[[nodiscard]] NetworkSettings for_sweeps(NetworkSettings settings);
/// Unless the settings name a family, the network of Su and Yang's experiments.
[[nodiscard]] NetworkSettings for_bounds(NetworkSettings settings);

/// Sets `target` if there is a value.
template <class T, class U>
void take(T& target, const std::optional<U>& value) {
  if (value) target = U(*value);
}

}  // namespace tangentia
