#pragma once

#include <memory>

#include "tangentia/operator.hpp"

// Dense linear algebra. This is the only place that calls BLAS and LAPACK.

namespace tangentia {

/// left · right.
Matrix product(MatrixView left, MatrixView right);
/// left · rightᵀ: the dot products of all rows.
Matrix row_products(MatrixView left, MatrixView right);

Matrix entries_of(const SymmetricOperator& matrix);

struct DenseEigenpairs {
  Vector values;   ///< Descending.
  Matrix vectors;  ///< Row j belongs to values[j].
};

/// The `count` largest eigenpairs of a symmetric matrix.
DenseEigenpairs dense_eigenpairs(Matrix matrix, Index count, int threads);

/// All of them, descending.
Vector dense_eigenvalues(Matrix matrix, int threads);

/// The inverse of a symmetric matrix by its Cholesky factor, or null if it is not positive definite
/// to working precision.
std::unique_ptr<SymmetricOperator> cholesky_inverse(Matrix matrix, int threads);

}  // namespace tangentia
