#pragma once

#include "model/passes.hpp"

namespace tangentia {

/// Products with the derivatives of a model's outputs at some points, with respect to its trained
/// arrays. It keeps a reference to the model, and the activations of every point.
class Jacobian {
 public:
  Jacobian(const Model<double>& model, MatrixView x, int threads);

  /// About the bytes that it takes, and the operations of a pull and a push.
  static double bytes(std::span<const SizedLayer> layers, Index points);
  static double operations(std::span<const SizedLayer> layers, Index points);

  /// What `pull` finds and `push` follows. Each layer's weights are inputs × outputs here, and are
  /// absent unless they are trained.
  [[nodiscard]] Arrays<double>& direction() { return direction_; }
  /// Sets the direction to the transposed Jacobian times `slopes`, which has a row for each point.
  void pull(MatrixView slopes);
  /// Sets it to the trained weights and biases themselves.
  void take_weights();
  /// How the outputs change along the direction.
  void push(View<double> changes);

 private:
  void for_slices(const std::function<void(Rows)>& visit) const;
  [[nodiscard]] MatrixView inputs(Index layer, Rows rows) const;

  const Model<double>& model_;
  int threads_;
  Padded<double> x_;
  Passes<double> passes_;
  Arrays<double> direction_;
  Vector ones_;
};

}  // namespace tangentia
