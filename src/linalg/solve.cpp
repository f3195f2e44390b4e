#include "linalg/solve.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"

namespace tangentia {
namespace {

// The diagonal part is at least this share of the matrix's, so that I - FᵀF keeps some digits.
constexpr double kLeastUnexplained = 1e-10;

Matrix orthonormal_rows(Matrix rows) {
  for (Index i = 0; i < rows.rows(); ++i) normalize(rows.row(i));
  return Matrix(independent_rows(rows.view()));
}

}  // namespace

Nystrom::Nystrom(Matrix rows, std::span<const Index> chosen, const Vector& diagonal, double ridge,
                 int threads)
    : weights_(diagonal.size()), factor_(std::move(rows)), threads_(threads) {
  Matrix core(factor_.rows(), factor_.rows());
  for (Index i = 0; i < core.rows(); ++i) {
    for (Index j = 0; j < core.cols(); ++j) core(i, j) = factor_(i, chosen[j]);
  }
  rank_ = PivotedCholesky(std::move(core), threads).whiten(factor_.view());
  const View<double> factor = factor_.view().slice(0, rank_);

  const double trace = std::reduce(diagonal.begin(), diagonal.end());
  const double unexplained = std::max(1 - square(norm(factor)) / trace, kLeastUnexplained);
  for (std::size_t i = 0; i < diagonal.size(); ++i) {
    const double rest = ridge + unexplained * diagonal[i];
    weights_[i] = rest > 0 ? 1 / std::sqrt(rest) : 0;
  }
  // (I + LᵀL)⁻¹ = I - Lᵀ (I + LLᵀ)⁻¹ L.
  weigh_columns(factor, weights_);
  Matrix inner = own_products(factor, threads);
  for (Index i = 0; i < rank_; ++i) inner(i, i) += 1;
  rank_ = PivotedCholesky(std::move(inner), threads).whiten(factor);
}

void Nystrom::apply(View<double> vectors) const {
  weigh_columns(vectors, weights_);
  remove_components(factor_.view().slice(0, rank_), vectors, threads_);
  weigh_columns(vectors, weights_);
}

// The directions are kept orthonormal, so that a row that has converged, or that depends on the
// others, causes no breakdown (Ji and Li, 2017).
Solution solve(const SymmetricOperator& matrix, const Nystrom& preconditioner, MatrixView targets,
               const SolveLimits& limits, Solution earlier, const Execution& execution) {
  const double size = norm(targets);
  Solution best = std::move(earlier);
  Matrix residuals(targets);
  if (best.vectors.size() == 0) {
    best.doubts = best.vectors = Matrix(targets.rows(), targets.cols());
  } else {
    Matrix fitted = Matrix::uninitialized(targets.rows(), targets.cols());
    matrix.apply(best.vectors, fitted.view());
    ++best.products;
    add_scaled(residuals.values(), -1, fitted.values());
  }
  if (size == 0) return best;
  // Independent errors stretch a given vector by half of their spectral norm.
  const auto rounding_of = [&](const Matrix& rows) {
    return matrix.rounding_error() / 2 * norm(rows) / size;
  };
  best.residual = norm(residuals) / size;
  best.rounding = rounding_of(best.vectors);
  Matrix vectors = best.vectors;
  Matrix next = residuals;
  preconditioner.apply(next.view());
  const Index last = best.products + limits.products;
  while (best.residual > limits.residual && best.rounding < limits.rounding &&
         best.products < last) {
    if (!keep_going(execution, "solving", std::log(best.residual) / std::log(limits.residual)))
      throw Cancelled();
    const Matrix directions = orthonormal_rows(std::move(next));
    if (directions.rows() == 0) break;
    Matrix images = Matrix::uninitialized(directions.rows(), directions.cols());
    matrix.apply(directions, images.view());
    ++best.products;
    const PivotedCholesky curvature(row_products(directions, images), 1);
    if (curvature.rank() == 0) break;

    const Matrix steps = curvature.solve(row_products(residuals, directions));
    add_scaled(vectors.values(), 1, product(steps, directions).values());
    add_scaled(residuals.values(), -1, product(steps, images).values());
    if (const double residual = norm(residuals) / size; residual < best.residual) {
      // If the residual keeps falling at this pace, the further changes add up to this one's
      // multiple.
      add_scaled(best.vectors.values(), -1, vectors.values());
      scale(best.vectors.values(), residual / std::max(best.residual - residual, residual / 10));
      best = {vectors, residual, best.products, std::move(best.vectors), rounding_of(vectors)};
    }

    next = residuals;
    preconditioner.apply(next.view());
    add_scaled(next.values(), -1,
               product(curvature.solve(row_products(next, images)), directions).values());
  }
  return best;
}

}  // namespace tangentia
