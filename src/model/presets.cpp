#include "tangentia/presets.hpp"

#include "core/require.hpp"
#include "core/text.hpp"
#include "tangentia/names.hpp"

namespace tangentia {
namespace {

constexpr Index kConvChannels = 64;

std::string shown(std::optional<double> std) {
  return std ? text(std::setprecision(4), *std) : "1/sqrt(3 fan-in)";
}

DescribedNetwork make_two_layer(const NetworkSettings& settings) {
  require(settings.depth.value_or(1) == 1 && !settings.residual,
          "the two-layer network has one hidden layer; ntk takes a depth and residual layers");
  require(!settings.bias_std, "the two-layer network takes a kind of bias, not a bias std");
  TwoLayerOptions options;
  take(options.width, settings.width);
  take(options.weight_std, settings.weight_std);
  take(options.bias, settings.bias);
  return {two_layer_network(options),
          text("two-layer, width ", options.width, ", weight std ", shown(options.weight_std),
               ", bias ", name_of(options.bias))};
}

template <class Options>
DescribedNetwork make_deep(const NetworkSettings& settings, Preset preset,
                           Network (*make)(const Options&)) {
  require(!settings.bias,
          "a kind of bias is for the two-layer network; the others take a bias std");
  Options options{.residual = settings.residual};
  take(options.depth, settings.depth);
  take(options.width, settings.width);
  std::string words = text(name_of(preset), settings.residual ? ", residual" : "", ", depth ",
                           options.depth, ", width ", options.width);
  if constexpr (requires { options.weight_std; }) {
    take(options.weight_std, settings.weight_std);
    take(options.bias_std, settings.bias_std);
    words +=
        text(", weight std ", shown(options.weight_std), ", bias std ", shown(options.bias_std));
  } else {
    require(!settings.bias_std && !settings.weight_std, name_of(preset),
            " fixes its own initial weights; standard and ntk take other stds");
  }
  if constexpr (requires { options.omega; }) {
    take(options.omega, settings.omega);
    words += ", omega " + shown(options.omega);
  }
  return {make(options), words};
}

DescribedNetwork make_preset(const NetworkSettings& settings) {
  using enum Preset;
  require(!settings.omega || settings.preset == siren, "omega is for the siren network");
  if (settings.preset == two_layer) return make_two_layer(settings);
  if (settings.preset == standard) return make_deep(settings, standard, standard_network);
  if (settings.preset == pytorch) return make_deep(settings, pytorch, pytorch_network);
  if (settings.preset == siren) return make_deep(settings, siren, siren_network);
  if (settings.preset != conv) return make_deep(settings, ntk, ntk_network);
  NetworkSettings own = settings;
  own.width = own.width.value_or(kConvChannels);
  return make_deep(own, conv, ntk_network);
}

template <class T>
void take_layer(const std::vector<T>& values, std::size_t layer, std::optional<T>& target) {
  if (!values.empty()) target = values[std::min(layer, values.size() - 1)];
}

// Each layer is that of the preset with this layer's values throughout.
DescribedNetwork make_layered(const NetworkSettings& settings) {
  require(settings.preset != Preset::two_layer,
          "the two-layer network takes no list for its layers");
  std::optional<Index> depth = settings.depth;
  std::string words;
  const auto count = [&](const auto& values, bool has_single, Index extra, const char* name) {
    if (values.empty()) return;
    require(!has_single, "give one ", name, " or one for each layer, not both");
    depth = depth.value_or(std::ssize(values) - extra);
    require(std::ssize(values) == *depth + extra, "the depth is ", *depth, ", which needs ",
            *depth + extra, " values of the ", name, extra > 0 ? " with the readout's" : "",
            ", not ", values.size());
    words += text(", ", name, "s");
    for (const auto value : values) words += text(" ", std::setprecision(4), value);
  };
  count(settings.widths, settings.width.has_value(), 0, "width");
  count(settings.weight_stds, settings.weight_std.has_value(), 1, "weight std");
  count(settings.bias_stds, settings.bias_std.has_value(), 1, "bias std");
  count(settings.omegas, settings.omega.has_value(), 0, "omega");
  const auto preset_for = [&](std::size_t layer) {
    NetworkSettings own = settings;
    own.depth = depth;
    take_layer(settings.widths, layer, own.width);
    take_layer(settings.weight_stds, layer, own.weight_std);
    take_layer(settings.bias_stds, layer, own.bias_std);
    take_layer(settings.omegas, layer, own.omega);
    return make_preset(own).network;
  };
  Network network = preset_for(0);
  for (std::size_t l = 1; l < network.layers.size(); ++l)
    network.layers[l] = preset_for(l).layers[l];
  return {network,
          text(name_of(settings.preset.value_or(Preset::ntk)),
               settings.residual ? ", residual" : "", ", depth ", network.depth(),
               settings.widths.empty() ? text(", width ", network.layers[0].width) : "", words)};
}

// These four return the words for what they did.
std::string set_convolution(const NetworkSettings& settings, Network& network) {
  const std::vector<Index>& shape = settings.shape;
  if (settings.preset != Preset::conv) {
    require(!settings.filter && !settings.pooling && shape.empty(),
            "a filter, a pooling and a shape are for the conv network");
    return "";
  }
  require(shape.size() <= 3 && std::ranges::all_of(shape, [](Index size) { return size > 0; }),
          "a shape is a length, or a height, a width and perhaps the channels, all positive");
  Convolution& own = network.convolution.emplace();
  take(own.filter, settings.filter);
  take(own.pooling, settings.pooling);
  if (!shape.empty()) own.width = shape[shape.size() > 1 ? 1 : 0];
  if (shape.size() > 1) own.height = shape[0];
  if (shape.size() > 2) own.channels = shape[2];
  std::string words = text(", filter ", own.filter, ", ", name_of(own.pooling));
  if (shape.empty()) return words;
  return text(words,
              own.height == 1 ? ", on signals of " : text(", on images of ", own.height, " x "),
              own.width, own.channels > 1 ? text(" with ", own.channels, " channels") : "");
}

std::string set_activation(const NetworkSettings& settings, Network& network) {
  take(network.activation, settings.activation);
  take(network.leak, settings.leak);
  if (network.activation == Activation::leaky_relu)
    return ", leaky-relu of slope " + shown(network.leak);
  require(!settings.leak, "a leak needs the activation leaky-relu");
  return settings.activation ? text(", ", name_of(network.activation)) : "";
}

std::string set_encoding(const NetworkSettings& settings, Encoding& encoding) {
  const bool fourier = settings.fourier_scale || settings.fourier_features;
  if (settings.positional) {
    require(!fourier, "a positional encoding and Fourier features exclude each other");
    encoding = {Encoding::Kind::positional, *settings.positional};
    return text(", positional encoding up to octave ", encoding.count);
  }
  if (!fourier) return "";
  encoding.kind = Encoding::Kind::fourier;
  take(encoding.scale, settings.fourier_scale);
  take(encoding.count, settings.fourier_features);
  return text(", ", encoding.count, " Fourier features of scale ", shown(encoding.scale));
}

std::string set_frozen(const NetworkSettings& settings, Network& network) {
  const Index readout = network.depth() + 1;
  std::string words;
  for (Index layer : settings.freeze) {
    if (layer == NetworkSettings::kReadout) layer = readout;
    require(layer >= 1 && layer <= readout, "cannot freeze layer ", layer,
            ": layers count from 1, and the readout is layer ", readout);
    freeze(network, layer - 1);
    words += text(words.empty() ? ", layer " : " and ", layer);
  }
  return words.empty() ? words : words + " frozen";
}

}  // namespace

DescribedNetwork make_network(const NetworkSettings& settings) {
  auto [network, words] =
      settings.has_layer_lists() ? make_layered(settings) : make_preset(settings);
  words += set_convolution(settings, network);
  words += set_activation(settings, network);
  words += set_encoding(settings, network.encoding);
  words += set_frozen(settings, network);
  if (settings.output_scale) {
    scale_output(network, *settings.output_scale);
    words += ", output scale " + shown(settings.output_scale);
  }
  take(network.start, settings.start);
  network.seed = settings.seed;
  return {network, network.start == Start::random ? words + ", random start" : words};
}

NetworkSettings for_sweeps(NetworkSettings settings) {
  if (settings.names_a_family()) return settings;
  settings.preset = Preset::two_layer;
  settings.width = settings.width.value_or(16'000);
  settings.weight_std = settings.weight_std.value_or(30);
  return settings;
}

NetworkSettings for_bounds(NetworkSettings settings) {
  if (settings.names_a_family()) return settings;
  settings.preset = Preset::two_layer;
  settings.width = settings.width.value_or(2000);
  settings.bias = settings.bias.value_or(TwoLayerBias::gaussian);
  return settings;
}

}  // namespace tangentia
