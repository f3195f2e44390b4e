#pragma once

#include "kernel/cross_operator.hpp"

// With an encoding, the infinite-width kernel depends on x - x' alone. On a regular grid in one or
// two dimensions, listed with the first coordinate running fastest, a product is a convolution.

namespace tangentia {

bool is_stationary_grid(const KernelSource& source);

/// Without the ridge. Needs `is_stationary_grid`.
std::unique_ptr<SymmetricOperator> grid_gram(const KernelSource& source,
                                             const Execution& execution);

/// Empty unless the test points also lie on the grid or halfway between its points.
CrossOperator grid_cross(const KernelSource& source, MatrixView test_x, const Execution& execution);

}  // namespace tangentia
