#pragma once

#include <functional>

#include "tangentia/kernel.hpp"

namespace tangentia {

/// Takes rows of coefficients a on the training points to Σ a_i K(x_i, ·) on the test points.
using CrossOperator = std::function<Matrix(MatrixView)>;

/// It stores no matrix, so each call computes the whole kernel and should bring many rows. It keeps
/// references to all its arguments.
CrossOperator cross_operator(const Network& network, MatrixView x, MatrixView test_x,
                             const KernelOptions& options, Precision precision,
                             const Execution& execution);

}  // namespace tangentia
