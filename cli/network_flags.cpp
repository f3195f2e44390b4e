#include "network_flags.hpp"

#include "flag_values.hpp"
#include "io/errors.hpp"
#include "io/text.hpp"
#include "names.hpp"

namespace tangentia::cli {
namespace {

DescribedNetwork make_two_layer(const NetworkFlags& flags) {
  if (flags.depth.value_or(1) != 1 || flags.residual) {
    io::refuse("--net two-layer has one hidden layer; use --net ntk for --depth and --residual");
  }
  if (flags.bias_std) io::refuse("--net two-layer takes --bias, not --bias-std");
  TwoLayerOptions options;
  take(options.width, flags.width);
  take(options.weight_std, flags.weight_std);
  take(options.bias, flags.bias);
  return {two_layer_network(options),
          fmt::format("two-layer, width {}, weight std {:.4g}, bias {}", options.width,
                      options.weight_std, name_of(options.bias))};
}

template <class PresetOptions>
DescribedNetwork make_deep(const NetworkFlags& flags, Preset preset,
                           Network (*make)(const PresetOptions&)) {
  if (flags.bias) {
    io::refuse("--bias is for --net two-layer; --net {} takes --bias-std", name_of(preset));
  }
  PresetOptions options{.residual = flags.residual};
  take(options.depth, flags.depth);
  take(options.width, flags.width);
  take(options.weight_std, flags.weight_std);
  take(options.bias_std, flags.bias_std);
  const auto shown = [](std::optional<double> std) {
    return std ? fmt::format("{:.4g}", *std) : "1/sqrt(3 fan-in)";
  };
  return {make(options),
          fmt::format("{}{}, depth {}, width {}, weight std {}, bias std {}", name_of(preset),
                      flags.residual ? ", residual" : "", options.depth, options.width,
                      shown(options.weight_std), shown(options.bias_std))};
}

template <class PresetOptions>
DescribedNetwork make_fixed(const NetworkFlags& flags, Preset preset, PresetOptions options,
                            Network (*make)(const PresetOptions&)) {
  if (flags.bias || flags.bias_std || flags.weight_std) {
    io::refuse("--net {} fixes its own initial weights; --net standard or ntk takes other stds",
               name_of(preset));
  }
  take(options.depth, flags.depth);
  take(options.width, flags.width);
  options.residual = flags.residual;
  return {make(options),
          fmt::format("{}{}, depth {}, width {}", name_of(preset),
                      flags.residual ? ", residual" : "", options.depth, options.width)};
}

// Returns the words for it.
std::string set_activation(const NetworkFlags& flags, Network& network) {
  take(network.activation, flags.activation);
  take(network.leak, flags.leak);
  if (network.activation == Activation::leaky_relu)
    return fmt::format(", leaky-relu of slope {:g}", network.leak);
  if (flags.leak) io::refuse("--leak needs --activation leaky-relu");
  return flags.activation ? fmt::format(", {}", name_of(network.activation)) : "";
}

std::string set_encoding(const NetworkFlags& flags, Encoding& encoding) {
  if (flags.positional) {
    if (flags.fourier_scale || flags.fourier_features)
      io::refuse("--positional and Fourier features exclude each other");
    encoding = {Encoding::Kind::positional, *flags.positional};
    return fmt::format(", positional encoding of {}", io::counted(encoding.count, "octave"));
  }
  if (!flags.fourier_scale && !flags.fourier_features) return "";
  encoding.kind = Encoding::Kind::fourier;
  take(encoding.scale, flags.fourier_scale);
  take(encoding.count, flags.fourier_features);
  return fmt::format(", {} of scale {:g}", io::counted(encoding.count, "Fourier feature"),
                     encoding.scale);
}

DescribedNetwork make_preset(const NetworkFlags& flags) {
  if (flags.preset == Preset::siren) {
    SirenOptions options;
    take(options.omega, flags.omega);
    DescribedNetwork siren = make_fixed(flags, Preset::siren, options, siren_network);
    siren.description += fmt::format(", omega {:g}", options.omega);
    return siren;
  }
  if (flags.omega) io::refuse("--omega needs --net siren");
  if (flags.preset == Preset::pytorch)
    return make_fixed(flags, Preset::pytorch, PytorchOptions{}, pytorch_network);
  if (flags.preset == Preset::two_layer) return make_two_layer(flags);
  if (flags.preset == Preset::standard) return make_deep(flags, Preset::standard, standard_network);
  return make_deep(flags, Preset::ntk, ntk_network);
}

std::vector<Index> frozen_layers(const std::vector<std::string>& items, Index readout) {
  std::vector<Index> layers;
  for (const std::string& item : items) {
    for (const std::string_view word : io::split(item, ", ")) {
      if (word == "readout" || word == "last") {
        layers.push_back(readout);
      } else if (word == "first") {
        layers.push_back(1);
      } else {
        std::ranges::copy(parse_counts(word), std::back_inserter(layers));
      }
    }
  }
  for (const Index layer : layers) {
    if (layer < 1 || layer > readout) {
      io::refuse("--freeze {}: layers count from 1, and the readout is layer {}", layer, readout);
    }
  }
  return layers;
}

}  // namespace

DescribedNetwork make_network(const NetworkFlags& flags) {
  auto [network, description] = make_preset(flags);
  description += set_activation(flags, network) + set_encoding(flags, network.encoding);
  const std::vector<Index> frozen = frozen_layers(flags.freeze, network.depth() + 1);
  for (const Index layer : frozen) freeze(network, layer - 1);
  if (!frozen.empty()) description += fmt::format(", layer {} frozen", fmt::join(frozen, " and "));
  if (flags.output_scale) {
    scale_output(network, *flags.output_scale);
    description += fmt::format(", output scale {:.4g}", *flags.output_scale);
  }
  take(network.start, flags.start);
  network.seed = flags.seed;
  if (network.start == Start::random) description += ", random start";
  return {network, "Network: " + description + "."};
}

void apply_preset_defaults(Options& options) {
  if (options.network.preset != Preset::pytorch && options.network.preset != Preset::siren) return;
  options.learning.loss = options.learning.loss.value_or(Loss::mse);
  if (!options.given.contains("--kernel")) options.kernel.kind = KernelKind::finite;
}

}  // namespace tangentia::cli
