#pragma once

#include <optional>

#include "linalg/resolved_inverse.hpp"
#include "tangentia/predict.hpp"

namespace tangentia {

/// Where training ends: the coefficients a that minimise ‖G a - r₀‖.
struct Converged {
  Matrix coefficients;
  /// Vectors on the Gram matrix's rows. Their function, as a whole, is about the fit's error.
  Matrix doubts;
  std::optional<ResolvedInverse> factor;  ///< Of an exact solve.
  /// Relative to r₀: an iteration's residual, or the rounding of an exact solution's sums.
  double error = 0;
  Index products = 0;
  Precision precision = Precision::float64;
};

Converged converged_fit(const TangentSystem& system, MatrixView y, const PredictOptions& options,
                        const Execution& execution);

}  // namespace tangentia
