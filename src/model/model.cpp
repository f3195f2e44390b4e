#include "model/model.hpp"

#include "core/require.hpp"

namespace tangentia {
namespace {

// Calls visit(entry of the weights, the same entry of the arrays, its SizedParameters' member).
template <class Plain, class Vectorised, class Visit>
void pair_entries(Plain& weights, Vectorised& arrays, const Visit& visit) {
  for (std::size_t l = 0; l < weights.size(); ++l) {
    for (Index unit = 0; unit < weights[l].weights.rows(); ++unit) {
      const auto row = weights[l].weights.row(unit);
      const auto stored = arrays[l].weights.view();
      for (Index k = 0; k < std::ssize(row); ++k) {
        visit(row[k], l == 0 ? stored(k, unit) : stored(unit, k), l, &SizedLayer::weights);
      }
      visit(weights[l].bias[unit], arrays[l].bias.view()(0, unit), l, &SizedLayer::bias);
    }
  }
}

}  // namespace

std::vector<SizedLayer> size_layers(const Network& network, const Weights& weights) {
  require(!weights.empty() && weights.size() == network.layers.size(), "there are weights for ",
          weights.size(), " layers, but the network has ", network.layers.size());
  std::vector<SizedLayer> layers =
      size_layers(network, weights.front().weights.cols(), weights.back().weights.rows());
  for (std::size_t l = 0; l < layers.size(); ++l) {
    const auto& [matrix, bias] = weights[l];
    require(matrix.rows() == layers[l].outputs && matrix.cols() == layers[l].inputs &&
                std::ssize(bias) == matrix.rows(),
            "layer ", l + 1, " needs ", layers[l].outputs, " x ", layers[l].inputs, " weights and ",
            layers[l].outputs, " biases, but has ", matrix.rows(), " x ", matrix.cols(), " and ",
            bias.size());
    require_data(matrix, "a weight matrix");
    require_data({bias.data(), 1, matrix.rows()}, "a bias");
  }
  return layers;
}

template <class T>
Arrays<T> zero_arrays(std::span<const SizedLayer> layers) {
  Arrays<T> arrays;
  for (const SizedLayer& layer : layers) {
    arrays.push_back({arrays.empty() ? Padded<T>(layer.inputs, layer.outputs)
                                     : Padded<T>(layer.outputs, layer.inputs),
                      Padded<T>(1, layer.outputs)});
  }
  return arrays;
}

template <class T>
Model<T>::Model(const Network& network, const Weights& weights)
    : layers(size_layers(network, weights)), arrays(zero_arrays<T>(layers)) {
  pair_entries(weights, arrays, [&](double plain, T& stored, std::size_t l, auto part) {
    stored = static_cast<T>((layers[l].*part).multiplier * plain);
  });
}

template <class T>
void add_arrays(Weights& weights, const Arrays<T>& arrays) {
  pair_entries(weights, arrays,
               [](double& plain, T stored, auto... /*where*/) { plain += stored; });
}

template struct Model<float>;
template struct Model<double>;
template Arrays<float> zero_arrays(std::span<const SizedLayer>);
template Arrays<double> zero_arrays(std::span<const SizedLayer>);
template void add_arrays(Weights&, const Arrays<float>&);
template void add_arrays(Weights&, const Arrays<double>&);

}  // namespace tangentia
