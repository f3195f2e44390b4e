#pragma once

#include "analysis/generalization.hpp"

namespace tangentia {

/// What a forecast along a path starts from, beside its Gram matrix.
struct PathProblem {
  const TangentSystem& system;
  MatrixView y;
  Matrix residual;  ///< Relative to ‖y‖.
  std::optional<double> floor;
  double fitted_top = 0;
  Matrix along_weights{};  ///< J w₀, under weight decay.
};

/// The bytes that it takes at least, beside the matrix and the followed points.
double path_bytes(const PathProblem& problem, const ForecastOptions& options, bool follows);

/// The forecast for mini-batches, weight decay, schedules and the cross-entropy. It may take
/// `memory` bytes. With `may_give_up`, it returns nothing if the matrix's rounding limits the
/// answer.
std::optional<Forecast> path_forecast(const PathProblem& problem, const SymmetricOperator& gram,
                                      double memory, const FollowedPoints* followed,
                                      bool may_give_up, const ForecastOptions& options,
                                      const Execution& execution);

}  // namespace tangentia
