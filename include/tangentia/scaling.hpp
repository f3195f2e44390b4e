#pragma once

#include "tangentia/matrix.hpp"

namespace tangentia {

enum class Scaling {
  none,
  /// Each column to mean 0 and population variance 1, or to 0 if it is constant up to rounding.
  standard,
  centered,  ///< Subtract the mean row, then divide by one overall standard deviation.
  unit,      ///< Each row to length 1. Zero rows stay zero.
};

/// The statistics of a training set, kept so that test points can be scaled in the same way.
class Scaler {
 public:
  Scaler(MatrixView training, Scaling scaling);
  void apply(View<double> points) const;
  /// Undoes `standard` or `centered` scaling.
  void restore(View<double> points) const;
  [[nodiscard]] const Vector& divisors() const { return divisors_; }

 private:
  Scaling scaling_;
  Vector means_;
  Vector divisors_;
  Vector slack_;  ///< Of a column that is constant up to rounding: how far its values stray.
};

}  // namespace tangentia
