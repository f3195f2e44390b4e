#pragma once

#include <optional>
#include <vector>

#include "tangentia/learning.hpp"

// What a forecast says of the real network, from the seed's own weights.

namespace tangentia {

enum class RealMethod {
  linear,   ///< The network was too large to follow at all, so the answer is the kernel's.
  trained,  ///< Every step that was followed is a step of training.
  leaps,    ///< Most gradients stood for many steps each.
  scaled,   ///< In a tuning: the run at a higher rate stands for this one, on a slower clock.
};

/// What ended the run before it had every answer. The rest is then estimated.
enum class RealLimit { none, steps, effort, memory, cancelled };

struct StepInterval {
  Index lower = 0;
  std::optional<Index> upper;  ///< Absent if the residual falls too slowly to say.

  [[nodiscard]] bool holds(Index steps) const { return steps >= lower && upper >= steps; }
};

struct RealForecast {
  double tolerance = 0;  ///< 0 under a target for the cross-entropy, which then takes its place.
  /// The first step at or below the tolerance. Beyond `followed_steps`, it is an estimate.
  std::optional<Index> steps_to_tolerance;
  StepInterval interval;  ///< It is made to hold the trained steps in nine cases of ten.
  std::optional<Index> diverged_at;
  bool stalled = false;  ///< The residual stopped changing, as it does once all units have died.
  /// The residual that no model removes, because equal points have different targets.
  double floor = 0;

  Curve curve;  ///< The requested steps, as far as they were followed.
  std::vector<TestPoint> test_curve;
  /// The early stop with the least test residual. Beyond `followed_steps`, it is an estimate.
  std::optional<TestPoint> best;
  Curve path;  ///< The residual every 1% of the way, and where the run ended.

  Index followed_steps = 0;
  RealMethod method = RealMethod::linear;
  RealLimit limit = RealLimit::none;
  bool at_edge = false;                 ///< The run reached the edge of stability, and oscillated.
  std::optional<double> effort_needed;  ///< If the effort ran out: about what would finish.
  /// With several repeats: `steps_to_tolerance` for this seed and for each that follows it.
  std::vector<std::optional<Index>> repeats;

  Index gradients = 0;  ///< Each costs as much as a step of training.
  double effort = 0;    ///< That was spent.
  double seconds = 0;
  double seconds_per_step = 0;  ///< Of training, on this machine. 0 if no step was taken.
  /// In a tuning: the outputs at the best stop that was seen, on the training points and then on
  /// any test points. Under the cross-entropy they are probabilities.
  Matrix predictions{};
  std::optional<TestPoint> predicted{};  ///< That stop, which `best` may lie beyond.
};

}  // namespace tangentia
