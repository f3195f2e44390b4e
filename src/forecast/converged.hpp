#pragma once

#include <optional>

#include "spectral/dense.hpp"
#include "tangentia/predict.hpp"

namespace tangentia {

/// Where training ends: the coefficients a that minimise ‖G a - r₀‖.
struct Converged {
  Matrix coefficients;
  std::optional<PivotedCholesky> factor;  ///< Of an exact solve.
  double error = 0;                       ///< Of an iterative one, as in `Prediction`.
  Index products = 0;
  Precision precision = Precision::float64;
};

Converged converged_fit(const Network& network, MatrixView x, MatrixView y,
                        const PredictOptions& options, const Execution& execution);

}  // namespace tangentia
