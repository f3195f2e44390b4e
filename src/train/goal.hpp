#pragma once

#include <algorithm>
#include <cmath>

#include "dynamics/objective.hpp"
#include "tangentia/train.hpp"

namespace tangentia {

/// When a run has arrived, and at which steps a run on mini-batches looks at all points to see
/// that.
class Goal {
 public:
  Goal(MatrixView y, const TrainOptions& options)
      : tolerance_(options.tolerance),
        target_loss_(options.target_loss),
        points_(y.rows()),
        target_norm_(norm(y)),
        curve_steps_(options.at.empty() ? log_spaced_steps(options.steps) : options.at) {
    std::ranges::sort(curve_steps_);
  }

  /// For a mini-batch, an estimate.
  [[nodiscard]] double residual_of(const Objective& points) const {
    const double share = static_cast<double>(points.size()) / static_cast<double>(points_);
    return norm(points.residuals()) / (target_norm_ * std::sqrt(share));
  }
  [[nodiscard]] bool meets_tolerance(double residual) const {
    return tolerance_ > 0 && residual <= tolerance_;
  }
  [[nodiscard]] bool is_met(const Objective& points, double residual) const {
    return meets_tolerance(residual) || (target_loss_ > 0 && points.loss() <= target_loss_);
  }
  [[nodiscard]] bool is_on_curve(Index step) const {
    return std::ranges::binary_search(curve_steps_, step);
  }

  /// It looks on the curve, and after a batch that meets the goal, unless it has just looked.
  bool looks(Index step, const Objective& batch, double residual) {
    if (batch.size() < points_ && step > 0 && !is_on_curve(step) &&
        !(step >= next_look_ && is_met(batch, residual)))
      return false;
    next_look_ = step + 1 + step / kLookShare;
    return true;
  }

 private:
  static constexpr Index kLookShare = 20;

  double tolerance_;
  double target_loss_;
  Index points_;
  double target_norm_;
  std::vector<Index> curve_steps_;
  Index next_look_ = 0;
};

}  // namespace tangentia
