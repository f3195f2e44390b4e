#pragma once

#include <functional>

#include "model/model.hpp"
#include "tangentia/execution.hpp"

namespace tangentia {

/// Some consecutive rows.
struct Rows {
  Index first = 0;
  Index count = 0;
};

/// Forward and backward passes through a model, with room for a number of points. Points are rows,
/// and passes over different rows may run at once.
template <class T>
class Passes {
 public:
  /// Keeps a reference to the model.
  Passes(const Model<T>& model, Index capacity, bool with_backward);

  /// Catches up with changes to the model's trained weights.
  void refresh(int threads);

  /// `x` holds the inputs of these rows alone.
  void forward(View<const T> x, Rows rows);
  /// From the readout's `slopes`, finds those of every layer down to the first that is trained.
  void backward(Rows rows);

  /// out = values at a hidden layer's units, times the activation's derivatives there.
  void times_derivatives(Index layer, Rows rows, View<const T> values, View<T> out) const;

  /// A layer's weights as inputs × outputs.
  [[nodiscard]] View<const T> weights_by_input(Index layer) const {
    return (layer == 0 ? model_.arrays[0].weights : layers_[layer].transposed).view();
  }
  /// What a layer passes on; for the readout, the network's outputs.
  [[nodiscard]] View<const T> outputs(Index layer, Rows rows) const {
    return slice(layers_[layer].outputs, rows);
  }
  /// Positive where a hidden unit is on.
  [[nodiscard]] View<const T> activity(Index layer, Rows rows) const {
    return slice(model_.layers[layer].residual ? layers_[layer].branch : layers_[layer].outputs,
                 rows);
  }
  /// Derivatives with respect to a layer's pre-activations.
  [[nodiscard]] View<T> slopes(Index layer, Rows rows) {
    return slice(layers_[layer].slopes, rows);
  }

 private:
  struct LayerState {
    Padded<T> transposed;  ///< The weights as inputs × outputs, beyond the first layer.
    Padded<T> outputs;
    Padded<T> branch;       ///< φ(z) of a residual layer.
    Padded<T> derivatives;  ///< φ'(z), unless φ is relu.
    Padded<T> slopes;
  };

  static auto slice(auto& array, Rows rows) { return array.view().slice(rows.first, rows.count); }
  void transpose(Index layer, Index first_unit);
  [[nodiscard]] bool is_relu() const { return model_.layers[0].activation == Activation::relu; }

  const Model<T>& model_;
  std::vector<LayerState> layers_;
  Padded<T> skipped_;  ///< Derivatives with respect to the sum that skip connections carry.
  Index first_trained_;
};

/// Points in a slice that one worker takes through all layers while it stays in its cache.
Index slice_size(std::span<const SizedLayer> layers, Index points, int workers);

/// Runs the model on slices of `x` in parallel, and calls visit(passes, their rows that hold the
/// slice, the slice's first row in x, worker).
template <class T>
void visit_slices(const Model<T>& model, View<const T> x, const Execution& execution,
                  const std::function<void(const Passes<T>&, Rows, Index, int)>& visit);

template <class T>
Matrix outputs_of(const Model<T>& model, View<const T> x, const Execution& execution);

}  // namespace tangentia
