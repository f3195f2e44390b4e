#include "linalg/resolved_inverse.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/require.hpp"

namespace tangentia {
namespace {

// Directions fade at this multiple of our own rounding, which changes with the order of the rows.
// A given matrix's errors stay with their rows, so they need less room.
constexpr double kOwnMargin = 1000;
constexpr double kGivenMargin = 4;
// With every pivot this far above that level, the fading would change nothing.
constexpr double kClearGap = 1e4;
// The fading is 1 - (1 - q^kOrder)^kOrder, with q = λ / (λ + shift).
constexpr int kOrder = 4;
constexpr Index kDoubts = 4;

}  // namespace

ResolvedInverse::ResolvedInverse(Matrix matrix, const std::function<Matrix()>& again,
                                 double resolution, double ridge, int threads)
    : resolution_(resolution) {
  const Index size = matrix.rows();
  for (Index i = 0; i < size; ++i) sizes_.push_back(std::sqrt(matrix(i, i)));
  const double largest = square(std::ranges::max(sizes_));
  require_learnable(largest);

  // Independent errors of ε have a spectral norm of 2ε√n.
  const double own = kOwnMargin * 2 * kEntryRounding * std::sqrt(size);
  const double given = kGivenMargin * 2 * resolution * std::sqrt(size);
  // Such a ridge resolves every direction, unless the matrix is no kernel's.
  if (ridge > 2 * std::max(own, given) * largest) {
    rank_ = factor_.emplace(std::move(matrix), threads, 0, false).rank();
    if (rank_ == size) return;
    factor_.reset();
    matrix = again();
  }
  const PivotedCholesky& plain =
      factor_.emplace(std::move(matrix), threads, std::max(own / 100, given));
  require_semidefinite(-plain.defect(), 100 * largest, resolution * largest);
  // What the factor leaves unexplained reveals rounding that the digits did not.
  const double level = std::max({own, given, 10 * plain.defect() / largest});
  rank_ = plain.pivots_above(level);
  if (rank_ == size || plain.pivots_above(kClearGap * level) == plain.rank()) return;

  // An even shift keeps the fit that of plain least squares. Only a few huge points get their own.
  const double typical = square(median(sizes_));
  const double even = typical > 0 ? std::min(largest, 100 * typical) : largest;
  factor_.reset();
  Matrix shifted = again();
  for (Index i = 0; i < size; ++i)
    shifted(i, i) += shift_.emplace_back(level * std::max(even, shifted(i, i)));
  factor_.emplace(std::move(shifted), threads, own / 100);
}

Matrix ResolvedInverse::apply(Matrix& rest) const {
  const PivotedCholesky& factor = factor_.value();
  if (shift_.empty()) {
    Matrix vectors = factor.solve(rest);
    if (factor.rank() == rest.cols()) scale(rest.values(), 0);
    return vectors;
  }
  Matrix vectors(rest.rows(), rest.cols());
  for (int round = 0; round < kOrder; ++round) {
    Matrix fitted = rest;
    Matrix step;
    for (int power = 0; power < kOrder; ++power) {
      // G (G + shift)⁻¹ v = v - shift (G + shift)⁻¹ v.
      step = factor.solve(fitted);
      Matrix shifted = step;
      weigh_columns(shifted.view(), shift_);
      add_scaled(fitted.values(), -1, shifted.values());
    }
    add_scaled(vectors.values(), 1, step.values());
    add_scaled(rest.values(), -1, fitted.values());
  }
  return vectors;
}

// An error E in the matrix moves the solution a by G⁻¹ (G⁻¹ E misfit - E a), to first order. With
// independent errors, E v is a random vector of a known size.
ResolvedInverse::Solved ResolvedInverse::solve(MatrixView targets) const {
  Matrix noise = Matrix::uninitialized(kDoubts, targets.cols());
  Random(0, Stream::solver).fill_normal(noise.values());
  weigh_columns(noise.view(), sizes_);
  Matrix rest = stacked(Matrix(targets), noise);
  const Matrix once = apply(rest);
  const auto error_on = [&](const Matrix& rows) {
    Matrix weighted(rows.view().slice(0, targets.rows()));
    weigh_columns(weighted.view(), sizes_);
    return resolution_ * norm(weighted);
  };

  noise = Matrix(once.view().slice(targets.rows(), kDoubts));
  Matrix again = noise;
  Matrix doubts = apply(again);
  scale(doubts.values(), error_on(rest));
  add_scaled(doubts.values(), error_on(once), noise.values());
  return {Matrix(once.view().slice(0, targets.rows())), std::move(doubts),
          error_on(once) * norm(sizes_) / std::sqrt(sizes_.size())};
}

}  // namespace tangentia
