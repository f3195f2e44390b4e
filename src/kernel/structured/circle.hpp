#pragma once

#include <memory>

#include "kernel/limit/limit_system.hpp"

// On a circle about the origin, the infinite-width kernel depends on the angle between the points
// alone. At even steps a product is then a convolution. For one ReLU layer whose biases start at
// zero, it follows from running sums at any points.

namespace tangentia {

bool is_structured_circle(const LimitSystem& system);

/// Without the ridge. Needs `is_structured_circle`.
std::unique_ptr<SymmetricOperator> circle_gram(const LimitSystem& system,
                                               const Execution& execution);

/// Empty unless the running sums apply, and the test points lie on the same circle.
CrossProducts circle_cross(const LimitSystem& system, MatrixView test_x,
                           const Execution& execution);

}  // namespace tangentia
