#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "tangentia/forecast.hpp"

// Where the residual is no closed function of the step, a forecast follows it over a grid of steps.

namespace tangentia {

/// The linear model on the grid, as far as it was followed. With mini-batches it is their mean.
struct MeanPath {
  Curve points;
  Vector top_energy;  ///< The part of each squared residual that lies along the top eigenvalue.
  Vector decayed;     ///< The share of the initial weights that weight decay has removed.
  /// For `count` points from `first` on, the vectors a with f = f₀ + K a - decayed · J w₀.
  std::function<Matrix(Index first, Index count)> coefficients;
  double unit = 1;  ///< That they are given in.
};

/// The grid. It holds the log-spaced steps, the snapshots, and a short list of chosen steps.
std::vector<Index> path_steps(const ForecastOptions& options);

/// The point at a step between two others. Decays are nearly straight in their logarithm.
template <class Point>
Point point_on(const std::vector<Point>& path, Index step) {
  const auto after = std::ranges::lower_bound(path, step, {}, &Point::step);
  if (after == path.end()) return path.back();
  if (after->step == step) return *after;
  Point point = *std::prev(after);
  const double way =
      static_cast<double>(step - point.step) / static_cast<double>(after->step - point.step);
  const auto between = [way](double from, double to) {
    return std::pow(from, 1 - way) * std::pow(to, way);
  };
  point.step = step;
  point.residual = between(point.residual, after->residual);
  point.error = std::max(point.error, after->error);
  if (point.loss && after->loss) point.loss = between(*point.loss, *after->loss);
  if (point.accuracy && after->accuracy)
    point.accuracy = std::lerp(*point.accuracy, *after->accuracy, way);
  return point;
}

/// What must fall to `goal_of` the options: the residual, or under a target loss the root of the
/// loss.
inline double level_of(double residual, std::optional<double> loss,
                       const ForecastOptions& options) {
  return options.target_loss > 0 ? std::sqrt(loss.value_or(0)) : residual;
}
inline double goal_of(const ForecastOptions& options) {
  return level_of(options.tolerance, options.target_loss, options);
}

/// The step at which that level first falls to `goal`, with so many of its errors added.
std::optional<double> step_below(const Curve& path, double goal, const ForecastOptions& options,
                                 double errors = 0);

/// Fills in the status, the steps and the curve from the result's `path`, which has a point.
void read_path(const ForecastOptions& options, Forecast& result);

}  // namespace tangentia
