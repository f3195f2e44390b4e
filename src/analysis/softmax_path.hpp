#pragma once

#include "dynamics/path.hpp"

namespace tangentia {

/// A linear model under the cross-entropy.
struct SoftmaxModel {
  const SymmetricOperator& gram;
  double top_eigenvalue;  ///< Of `gram`.
  MatrixView y;
  MatrixView initial_outputs;
  MatrixView along_weights;  ///< J w₀, under weight decay.
};

/// The path of the full batch, at the options' learning rate. It adds to the result's `products`,
/// and sets its `limit` if it is cut short. The coefficients are kept only if they are wanted.
MeanPath softmax_path(const SoftmaxModel& model, const ForecastOptions& options,
                      bool with_coefficients, Forecast& result, const Execution& execution);

}  // namespace tangentia
