#pragma once

#include "dynamics/decay.hpp"
#include "real/follower.hpp"

namespace tangentia {

/// The residual of a forecast at any step.
class LinearCurve {
 public:
  /// The forecast has a measure or a path, and is for this target and these options, which have one
  /// goal. It keeps references to both.
  LinearCurve(const Forecast& forecast, const ForecastOptions& options, MatrixView y);

  [[nodiscard]] const Forecast& forecast() const { return forecast_; }
  [[nodiscard]] double at(double step) const;
  /// Takes a `level_of`.
  [[nodiscard]] std::optional<double> first_step_below(double level) const;
  /// How far the linear model has moved the weights by then, up to a factor.
  [[nodiscard]] double distance_moved(Index step) const;

 private:
  const Forecast& forecast_;
  const ForecastOptions& options_;
  Dynamics dynamics_;
  Decay decay_;
  double floor_;
};

/// A shorter run is mostly its start, and shows little of its pace.
inline double settled_steps(double momentum) {
  return std::max(30.0, 5 * Dynamics{0, momentum}.lag());
}

/// The answers that a course gives, with estimates of those that lie beyond its end. `linear`, if
/// there is one, lends them its shape.
RealForecast read_course(const Course& course, const ForecastOptions& options, Index points,
                         const LinearCurve* linear);

/// The kernel's answer in place of the real one, for a network that cannot be followed.
RealForecast linear_outlook(const Forecast& forecast, const ForecastOptions& options);

/// About the gradients that following a run on so many points takes.
double gradients_for(double steps, const ForecastOptions& options, Index points, bool at_edge);

/// A round effort that should follow a run of this cost to its answer.
double effort_to_finish(const RealForecast& real, const ForecastOptions& options, Index points,
                        double step_cost);

}  // namespace tangentia
