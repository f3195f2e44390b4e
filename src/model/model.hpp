#pragma once

#include <vector>

#include "backend/cpu/padded.hpp"
#include "model/sized_layers.hpp"

namespace tangentia {

/// A layer's weights and biases, or anything shaped like them.
template <class T>
struct LayerArrays {
  /// inputs × outputs in the first layer and outputs × inputs in the others. Rows then run along
  /// hidden units, which fill whole vectors where the few inputs and outputs of a network do not.
  Padded<T> weights;
  Padded<T> bias;  ///< One row.
};

template <class T>
using Arrays = std::vector<LayerArrays<T>>;

template <class T>
Arrays<T> zero_arrays(std::span<const SizedLayer> layers);

/// A finite network as the vector loops use it.
template <class T>
struct Model {
  /// Checks the weights against the network.
  Model(const Network& network, const Weights& weights);

  [[nodiscard]] Index depth() const { return std::ssize(layers) - 1; }

  std::vector<SizedLayer> layers;
  Arrays<T> arrays;  ///< With the multipliers applied.
};

/// Adds arrays that have no multipliers in them to `weights`.
template <class T>
void add_arrays(Weights& weights, const Arrays<T>& arrays);

/// Checks `weights` against the network, and returns the layers that they size.
std::vector<SizedLayer> size_layers(const Network& network, const Weights& weights);

}  // namespace tangentia
