#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "tangentia/real.hpp"

namespace tangentia {

/// What was seen on the way of one run. Steps are those of training, which leaps make fractional.
struct Course {
  struct Sample {
    double step = 0;
    double residual = 0;
    /// The least `level_of` so far that real steps would have. With mini-batches, their recent
    /// mean.
    double least = 0;
    double loss = 0;  ///< This and the next are kept under the cross-entropy.
    double accuracy = 0;
    double error = 0;  ///< Of a residual that comes from the recent batches alone.
  };
  struct Tested {
    double step = 0;
    double residual = 0;
    std::optional<double> accuracy;
    double loss = 0;
  };

  std::vector<Sample> samples;  ///< Never empty.
  std::vector<Tested> tested;
  std::optional<double> reached;         ///< The step at which it met the tolerance.
  std::optional<double> unchecked_from;  ///< It may have met it from this step on, unseen.
  /// That of the logarithm of `reached`, or else of the last step.
  double uncertainty = 0;
  double exact_steps = 0;  ///< Taken before the first leap.
  double floor = 0;
  double decay_rate = 0;  ///< The share of the weights that a step at the full rate removes.
  bool is_noisy = false;  ///< It has mini-batches.
  bool at_edge = false;
  bool diverged = false;
  bool is_fitted = false;  ///< The residual has become too small to matter.
  bool stalled = false;
  RealLimit limit = RealLimit::none;
  Index gradients = 0;
  double seconds_per_step = 0;
  double step_cost = 0;  ///< In seconds of effort.
  double effort = 0;
  Matrix predictions;  ///< This and the next are as in `RealForecast`.
  std::optional<TestPoint> predicted;

  [[nodiscard]] double last_step() const { return samples.back().step; }
  /// Between samples, it is interpolated.
  [[nodiscard]] Sample at(double step) const;
  /// The residual falls about as the step to the power of minus this.
  [[nodiscard]] double slope() const;
};

/// What a run is for, beside its options.
struct Purpose {
  double floor = 0;  ///< As in `RealForecast`.
  /// It is for a tuning, which needs the best stop and its predictions, and not the whole curve.
  bool best_alone = false;
  /// Mini-batches may meet the goal a little later than training sees it, which saves most checks.
  bool checks_seldom = false;
  /// Whether to go on from this step, at this residual, even if nothing else asks for that. It is
  /// called at every sample.
  std::function<bool(double step, double residual)> is_curious{};
};

/// The values at `step`, on the line between the neighbours of a list that is sorted by step.
template <class Point>
Point interpolated(const std::vector<Point>& points, double step,
                   std::initializer_list<double Point::*> members) {
  const auto after = std::ranges::lower_bound(points, step, {}, &Point::step);
  if (after == points.end()) return points.back();
  if (after == points.begin()) return *after;
  const Point& before = *std::prev(after);
  Point point = *after;
  for (double Point::* member : members) {
    point.*member = std::lerp(before.*member, point.*member,
                              (step - before.step) / (after->step - before.step));
  }
  point.step = step;
  return point;
}

}  // namespace tangentia
