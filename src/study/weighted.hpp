#pragma once

#include "tangentia/kernel.hpp"

namespace tangentia {

/// Weighted least squares, as a plain problem: with S the roots of the weights, S G S and S r₀.
struct Weighted {
  Matrix gram;
  Matrix residual;  ///< It has one column if the kernel couples the outputs.
  Vector roots;     ///< One for each row of both.
};

Weighted weighted_problem(const Network& network, MatrixView x, MatrixView y,
                          std::span<const double> weights, KernelOptions kernel,
                          const Execution& execution);

/// They may be absent.
void check_weights(std::span<const double> weights, Index points);

}  // namespace tangentia
