#include "linalg/krylov.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/padded.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"

namespace tangentia {
namespace {

// A pass that leaves more than this share of a vector leaves it orthogonal; otherwise a second
// does.
constexpr double kLittleCancelled = 0.7;
// Rounding in a vector that shrinks this much within its block shows against the earlier blocks.
constexpr double kMuchCancelled = 0.01;
// Starts count as dependent at this share of their size.
constexpr double kDependent = 1e-14;

bool cancelled_much(MatrixView components, MatrixView rests) {
  for (Index i = 0; i < rests.rows(); ++i) {
    const double rest = norm(rests.row(i));
    if (rest < kLittleCancelled * std::hypot(rest, norm(components.row(i)))) return true;
  }
  return false;
}

}  // namespace

KrylovSpace::KrylovSpace(MatrixView starts, Index spare, Index capacity)
    : size_(starts.cols()), capacity_(std::min(capacity, size_)) {
  basis_.reserve((capacity_ + 1) * size_);
  starts_ = add_block(starts, kDependent * norm(starts), 1);
  if (spare == 0 || rows_ == 0) return;
  Matrix random = Matrix::uninitialized(spare, size_);
  Random(0, Stream::solver, 1).fill_normal(random.values());
  for (int pass = 0; pass < 2; ++pass) remove_components(basis(), random.view(), 1);
  add_block(random, 1e-6, 1);
}

bool KrylovSpace::is_full() const {
  return capacity_ < size_ && rows_ + pending().rows() > capacity_;
}

Matrix KrylovSpace::add_block(MatrixView rows, double noise, int threads) {
  const Index first = rows_;
  Matrix coordinates(rows.rows(), rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    basis_.resize((rows_ + 1) * size_);
    const View<double> next(&basis_[rows_ * size_], 1, size_);
    std::ranges::copy(rows.row(i), next.data());
    const double before = norm(next);
    double length = before;
    for (int pass = 0; pass < 2 && rows_ > first; ++pass) {
      const Index from = length < kMuchCancelled * before ? 0 : first;
      const Matrix along = remove_components(basis().slice(from, rows_ - from), next, threads);
      add_scaled(coordinates.row(i).first(rows_ - first), 1, along.row(0).subspan(first - from));
      length = norm(next);
      if (length > kLittleCancelled * before) break;
    }
    if (length <= noise || rows_ == size_) continue;
    coordinates(i, rows_++ - first) = normalize(next.row(0));
  }
  return Matrix(coordinates.view().block(0, 0, rows.rows(), rows_ - first));
}

void KrylovSpace::extend(View<double> products, double noise, int threads) {
  const Index first = multiplied();
  const Index previous = ends_[std::max<Index>(std::ssize(ends_) - 2, 0)];
  const Matrix near =
      remove_components(basis().slice(previous, rows_ - previous), products, threads);
  if (cancelled_much(remove_components(basis(), products, threads), products))
    remove_components(basis(), products, threads);
  ends_.push_back(rows_);
  const Matrix coupling = add_block(products, noise, threads);
  for (Index i = 0; i < products.rows(); ++i) {
    const auto own = near.row(i).subspan(first - previous + i);
    Vector& column = band_.emplace_back(own.begin(), own.end());
    column.insert(column.end(), coupling.row(i).begin(), coupling.row(i).end());
  }
}

Jacobi KrylovSpace::jacobi() const {
  Jacobi matrix;
  for (const Vector& column : band_) {
    matrix.diagonal.push_back(column[0]);
    matrix.off_diagonal.push_back(column.size() > 1 ? column[1] : 0);
  }
  return matrix;
}

Matrix KrylovSpace::projected(Index size) const {
  Matrix matrix(size, size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = j; i < std::min(size, j + std::ssize(band_[j])); ++i)
      matrix(i, j) = matrix(j, i) = band_[j][i - j];
  }
  return matrix;
}

SpectralMeasure KrylovSpace::rules(double noise, double right) const {
  if (ends_[1] > 1) {
    const Index last = finished() ? 0 : multiplied() - ends_[ends_.size() - 2];
    return block_rules(projected(multiplied()), last, starts_, noise, right);
  }
  SpectralMeasure rules{gauss_rule(jacobi())};
  // Rounding can leave eigenvalues just below zero.
  const double left = std::min(0.0, std::ranges::min(rules.gauss.nodes)) - noise;
  rules.lobatto = finished() ? rules.gauss : lobatto_rule(jacobi(), left, right);
  for (QuadratureRule* rule : {&rules.gauss, &rules.lobatto})
    scale(rule->weights, square(norm(starts_)));
  return rules;
}

DenseEigenpairs KrylovSpace::ritz_pairs(double share) const {
  const auto blocks = static_cast<double>(ends_.size() - 1);
  const Index size = ends_[std::lround(std::ceil(finished() ? blocks : share * blocks))];
  if (ends_[1] > 1) return dense_eigenpairs(projected(size), size, 1);
  Jacobi matrix = jacobi();
  matrix.diagonal.resize(size);
  return tridiagonal_eigenpairs(std::move(matrix.diagonal), std::move(matrix.off_diagonal));
}

}  // namespace tangentia
