#pragma once

#include "tangentia/differentiable.hpp"

namespace tangentia {

struct SteadyRates {
  double largest;  ///< That was seen to train.
  double safe;     ///< At most half the kernel's limit.
};

/// Of plain descent on the mean squared error, from short runs below the kernel's stable `limit`.
/// The kernel of a residual with derivatives can grow a million times before that is fitted.
SteadyRates steady_rates(const DifferentiableModel& model, MatrixView y, double limit,
                         const Execution& execution);

}  // namespace tangentia
