#pragma once

#include "kernel/limit/limit_system.hpp"

// With an encoding, the infinite-width kernel depends on x - x' alone. On a regular grid in one or
// two dimensions, listed with the first coordinate running fastest, a product is a convolution.

namespace tangentia {

/// With fewer points, a stored matrix is as fast as a structured one.
inline constexpr Index kStructuredPoints = 600;

bool is_stationary_grid(const LimitSystem& system);

/// Without the ridge. Needs `is_stationary_grid`.
std::unique_ptr<SymmetricOperator> grid_gram(const LimitSystem& system, const Execution& execution);

/// Empty unless the test points also lie on the grid or halfway between its points.
CrossProducts grid_cross(const LimitSystem& system, MatrixView test_x, const Execution& execution);

}  // namespace tangentia
