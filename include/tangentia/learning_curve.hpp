#pragma once

#include "tangentia/sphere.hpp"
#include "tangentia/system.hpp"

// The linearised network's test residual against the number of training points.

namespace tangentia {

struct LearningCurveOptions {
  /// Default: from a quarter of the points to 16 times as many, or on a sphere 10 to 3,000.
  std::vector<Index> sizes{};
  double goal = 0;               ///< If positive: the test residual to find the points for.
  std::optional<Index> steps{};  ///< Of gradient descent. Default: to convergence.
  std::optional<double> learning_rate{};  ///< Default: half the stable limit.
  Loss loss = Loss::half_mse;             ///< Or `mse`.
};

struct SizePoint {
  Index points = 0;
  double residual = 0;
  /// These are made to hold the truth in nine cases of ten.
  double lower = 0;
  double upper = 0;
};

/// A count is absent if it is beyond the curve's `horizon`.
struct PointsNeeded {
  std::optional<Index> points;
  std::optional<Index> least;
  std::optional<Index> most;
};

struct FrequencyNeed {
  Index frequency = 0;
  double share = 0;
  double harmonics = 0;
  /// For a target of this frequency alone to reach `component_tolerance` of the goal.
  std::optional<Index> points;
};

struct LearningCurve {
  std::vector<SizePoint> sizes;  ///< Those that were asked for.
  std::vector<SizePoint> path;   ///< Ten to a decade, for a chart.
  Index measured = 0;            ///< Sizes up to this were fitted, and the others are forecasts.
  Index horizon = 0;             ///< A goal is sought up to so many points.
  PointsNeeded needed;
  std::vector<FrequencyNeed> frequencies;  ///< On a sphere, those that the target has.
};

/// Fits random subsets of the system's points, and extrapolates their residuals on its test points.
/// It stores the Gram matrix, and takes a few times as long as one exact fit.
[[nodiscard]] LearningCurve learning_curve(const TangentSystem& system, MatrixView y,
                                           MatrixView test_y,
                                           const LearningCurveOptions& options = {},
                                           const Execution& execution = {});

/// The mean over uniform samples of a sphere, from its exact spectrum. Below ten dimensions,
/// direct fits of up to 1,024 points correct that. `noise` is the standard deviation of noise on
/// the training target.
[[nodiscard]] LearningCurve learning_curve(const Network& network, const KernelOptions& kernel,
                                           const Sphere& sphere, const SphereFunction& target,
                                           double noise = 0,
                                           const LearningCurveOptions& options = {},
                                           const Execution& execution = {});

}  // namespace tangentia
