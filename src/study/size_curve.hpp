#pragma once

#include <functional>

#include "tangentia/learning_curve.hpp"

// What learning curves on data and on spheres share.

namespace tangentia {

void check_curve_options(const LearningCurveOptions& options);

/// A few points can have a far larger top eigenvalue than many. This lowers a rate that is unstable
/// for that reason. `weight` is the loss's, times the points.
double rate_for_few(const TangentSystem& system, double rate, double weight);

/// `doubt` is the standard deviation of the residual's logarithm.
SizePoint with_interval(Index size, double residual, double doubt);

/// The first size from `first` to `last` at which the residual is at most the goal.
std::optional<Index> first_size_below(const std::function<double(Index)>& residual, Index first,
                                      Index last, double goal);

/// Fills in all but the frequencies, for sizes from `first` on.
LearningCurve read_sizes(const std::function<SizePoint(Index)>& at, Index first, Index horizon,
                         const LearningCurveOptions& options);

}  // namespace tangentia
