#pragma once

#include "tangentia/measure.hpp"

// Quadrature rules from Jacobi matrices: Golub and Meurant, Matrices, Moments and Quadrature.

namespace tangentia {

/// A symmetric tridiagonal matrix. `off_diagonal` is as long as `diagonal`; its last entry is the
/// coupling to the next row, which lies outside the matrix.
struct Jacobi {
  Vector diagonal;
  Vector off_diagonal;
};

/// Its weights sum to 1. It underestimates the integral of a function whose even derivatives are
/// non-negative.
QuadratureRule gauss_rule(Jacobi matrix);

/// Has nodes at `left` and `right`, which must enclose the spectrum, and overestimates it.
QuadratureRule lobatto_rule(Jacobi matrix, double left, double right);

/// The rules for a block tridiagonal matrix whose last block has `last` rows, and for the measures
/// of `starts` together: coordinates in its first rows. The weights sum to ‖starts‖². In the scalar
/// case the two enclose the integral by a theorem; here they do so only in practice.
SpectralMeasure block_rules(const Matrix& matrix, Index last, MatrixView starts, double noise,
                            double right);

struct RitzValue {
  double value;
  double residual;  ///< An eigenvalue of the operator lies within this distance.
};

RitzValue largest_ritz_value(Jacobi matrix);

}  // namespace tangentia
