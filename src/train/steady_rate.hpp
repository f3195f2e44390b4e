#pragma once

#include "tangentia/differentiable.hpp"

namespace tangentia {

/// The largest rate up to the kernel's `limit`, to a factor of √2, at which short runs of plain
/// descent on the mean squared error go well. A residual with derivatives can curve far more than
/// its kernel shows.
double steady_rate(const DifferentiableModel& model, MatrixView y, double limit,
                   const Execution& execution);

}  // namespace tangentia
