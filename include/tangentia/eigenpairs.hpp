#pragma once

#include "tangentia/execution.hpp"
#include "tangentia/operator.hpp"

namespace tangentia {

struct Eigenpairs {
  Vector values;     ///< Descending, repeated according to multiplicity.
  Matrix vectors;    ///< Orthonormal; row j belongs to values[j].
  Vector residuals;  ///< Measured norms of A v - λ v. Each bounds the error of its value.
  Index products = 0;
  bool converged = false;
};

/// The `count` largest eigenvalues by a block method, which finds repeated ones as often as they
/// occur. `tolerance` bounds each residual relative to the top eigenvalue.
[[nodiscard]] Eigenpairs leading_eigenpairs(const SymmetricOperator& matrix, Index count,
                                            double tolerance = 1e-10,
                                            const Execution& execution = {});

}  // namespace tangentia
