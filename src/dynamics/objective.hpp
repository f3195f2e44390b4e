#pragma once

#include "tangentia/learning.hpp"

namespace tangentia {

/// Targets for some points, and the residuals that the latest outputs left on them.
class Objective {
 public:
  /// `baseline` is subtracted from the outputs; it has the shape of `y`.
  Objective(Loss loss, Matrix y, Matrix baseline);

  [[nodiscard]] Index size() const { return y_.rows(); }
  [[nodiscard]] const Matrix& residuals() const { return residuals_; }

  [[nodiscard]] Objective select(std::span<const Index> rows) const;

  /// Takes the outputs of the points from `first` on, and overwrites each with the derivative of
  /// the loss. Calls on different points may run at once.
  template <class T>
  void differentiate(Index first, View<T> outputs);

  /// These need the outputs of all points.
  [[nodiscard]] double loss() const;
  [[nodiscard]] Fit fit() const;
  /// The outputs, or under the cross-entropy their probabilities.
  [[nodiscard]] Matrix predictions() const;

 private:
  template <class T>
  void apply_softmax(Index point, std::span<const T> outputs);

  Loss loss_;
  Matrix y_;
  Matrix baseline_;
  Matrix residuals_;
  Vector entropies_;
};

Fit fit_of(Matrix outputs, MatrixView y, Loss loss);

/// The cross-entropy needs rows of probabilities.
void require_probabilities(MatrixView y, MatrixView test_y);

}  // namespace tangentia
