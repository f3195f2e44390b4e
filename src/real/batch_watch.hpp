#pragma once

#include <cmath>

#include "core/numbers.hpp"
#include "dynamics/objective.hpp"

namespace tangentia {

/// Estimates the fit of all points from the recent mini-batches, which costs nothing.
class BatchWatch {
 public:
  /// `residual` is the batch's own estimate.
  void see(const Objective& batch, double residual, double step, bool with_loss) {
    const auto size = static_cast<double>(batch.size());
    const double kept = 1 - 1 / (1 + kMemoryShare * step);
    points_ = kept * points_ + size;
    const auto blend = [&](double& mean, double value) { mean += (value - mean) * size / points_; };
    blend(squared_residual_, square(residual));
    if (!with_loss) return;
    const Fit fit = batch.fit();
    blend(loss_, fit.loss);
    blend(accuracy_, fit.accuracy.value_or(0));
  }

  [[nodiscard]] Fit fit() const { return {std::sqrt(squared_residual_), loss_, accuracy_}; }
  /// Of the residual, from the sampling and from the lag.
  [[nodiscard]] double error() const {
    return std::sqrt(squared_residual_) * (1 / std::sqrt(points_) + kMemoryShare / 2);
  }

 private:
  static constexpr double kMemoryShare = 0.08;  ///< Of the steps so far.

  double points_ = 0;
  double squared_residual_ = 0;
  double loss_ = 0;
  double accuracy_ = 0;
};

}  // namespace tangentia
