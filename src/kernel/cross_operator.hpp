#pragma once

#include <functional>

#include "kernel/source.hpp"

namespace tangentia {

/// Takes rows of coefficients a on the training points to Σ a_i K(x_i, ·) on the test points.
using CrossOperator = std::function<Matrix(MatrixView)>;

/// It stores no matrix, so each call computes the whole kernel and should bring many rows. It keeps
/// references to all its arguments.
CrossOperator cross_operator(const KernelSource& source, MatrixView test_x, Precision precision,
                             const Execution& execution);

/// The bytes that a call takes beside its rows and their results.
double cross_bytes(const KernelSource& source, Precision precision, const Execution& execution);

}  // namespace tangentia
