#pragma once

#include <functional>
#include <memory>

#include "tangentia/operator.hpp"

// Dense linear algebra. This is the only place that calls BLAS and LAPACK.

namespace tangentia {

/// left · right.
Matrix product(MatrixView left, MatrixView right);
/// left · rightᵀ: the dot products of all rows.
Matrix row_products(MatrixView left, MatrixView right);

/// Matrix products in either precision, for the tasks of our own pool.
class ProductTasks {
 public:
  /// Runs task(index, products) for each index below `count`.
  static void run(Index count, int threads,
                  const std::function<void(Index, const ProductTasks&)>& task);

  /// out = left · rightᵀ. With `upper_alone`, both are the same and the rest of `out` is unchanged.
  template <class T>
  void rows(View<T> out, View<const T> left, View<const T> right, bool upper_alone = false) const;
  /// out = leftᵀ · right.
  template <class T>
  void columns(View<T> out, View<const T> left, View<const T> right) const;

 private:
  ProductTasks() = default;
};

/// rows · rowsᵀ, for many long rows.
Matrix own_products(MatrixView rows, int threads);

/// Removes from each of `rows` its components along the orthonormal rows of `basis`, in one pass
/// that reads the basis twice, and returns them: one row of components for each.
Matrix remove_components(MatrixView basis, View<double> rows, int threads);

Matrix entries_of(const SymmetricOperator& matrix);

struct DenseEigenpairs {
  Vector values;   ///< Descending.
  Matrix vectors;  ///< Row j belongs to values[j].
};

/// The `count` largest eigenpairs of a symmetric matrix.
DenseEigenpairs dense_eigenpairs(Matrix matrix, Index count, int threads);
/// All those of each matrix. Several take less time side by side than in turn.
std::vector<DenseEigenpairs> dense_eigenpairs(std::vector<Matrix> matrices, int threads);

/// All of them, in no particular order. Further entries of `off_diagonal` are ignored.
DenseEigenpairs tridiagonal_eigenpairs(Vector diagonal, Vector off_diagonal);

/// All of them, descending.
Vector dense_eigenvalues(Matrix matrix, int threads);

/// The inverse of a symmetric matrix by its Cholesky factor, or null if it is not positive definite
/// to working precision.
std::unique_ptr<SymmetricOperator> cholesky_inverse(Matrix matrix, int threads);

/// Least squares with a positive semi-definite matrix, by a Cholesky factor with pivoting. Rows
/// that rounding cannot tell from combinations of others get no coefficient.
class PivotedCholesky {
 public:
  /// With a `least_share`, a row is dependent once less than about that share of its own diagonal
  /// entry is left. Otherwise it is judged against the rounding of the largest.
  /// One that is known to have full rank takes half the time without `pivots`; if it proves to be
  /// indefinite, its rank is then 0.
  PivotedCholesky(Matrix matrix, int threads, double least_share = 0, bool pivots = true);

  [[nodiscard]] Index rank() const { return rank_; }
  /// How many of the pivots exceed this share of their own diagonal entry.
  [[nodiscard]] Index pivots_above(double share) const;
  /// The largest diagonal entry that the factor leaves unexplained: rounding, unless the matrix is
  /// indefinite.
  [[nodiscard]] double defect() const { return defect_; }
  /// For each row b, an a that minimises ‖G a - b‖.
  [[nodiscard]] Matrix solve(MatrixView rows) const;
  /// For each row k, kᵀ G⁻¹ k.
  [[nodiscard]] Vector quadratic_forms(MatrixView rows) const;
  /// With a row of B for each of the matrix, writes rows L with LᵀL = Bᵀ G⁻¹ B over its first ones,
  /// and returns their number.
  Index whiten(View<double> rows) const;

 private:
  [[nodiscard]] Matrix permuted(MatrixView rows, Index first, Index count) const;
  void divide(Matrix& rows, bool transposed_factor) const;

  Matrix
      factor_;  ///< The upper triangle U of its first `rank_` rows, with UᵀU the permuted matrix.
  std::vector<int> order_;
  Vector shares_;
  int rank_ = 0;
  int threads_;
  double defect_ = 0;
};

}  // namespace tangentia
