#include <algorithm>
#include <cmath>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/require.hpp"
#include "linalg/eigensolver.hpp"
#include "tangentia/eigenpairs.hpp"

namespace tangentia {
namespace {

// Spare vectors keep a cluster at the end of the wanted values from stalling the iteration.
constexpr Index kSpareVectors = 4;
constexpr Index kBlocksBeforeRestart = 8;
constexpr Index kMaxProducts = 1000;
// The most rows for which LAPACK's 32-bit workspace sizes do not overflow.
constexpr Index kMaxSubspace = 32'000;

// An orthonormal basis, its image under the operator, and the operator projected on it.
class Subspace {
 public:
  Subspace(const SymmetricOperator& matrix, Index capacity)
      : matrix_(matrix),
        basis_(Matrix::uninitialized(capacity, matrix.size())),
        images_(Matrix::uninitialized(capacity, matrix.size())),
        projected_(capacity, capacity) {}

  [[nodiscard]] Index size() const { return size_; }

  /// Adds what is new in `directions`, and returns whether there was any.
  bool expand(Matrix directions) {
    const Index first = size_;
    // The directions are residuals, nearly orthogonal to the basis already, so one block pass
    // usually suffices; a direction that then cancels is orthogonalised against everything.
    for (Index i = 0; i < directions.rows(); ++i) normalize(directions.row(i));
    if (first > 0) {
      const Matrix known = product(row_products(directions, basis()), basis());
      add_scaled(directions.values(), -1, known.values());
    }
    for (Index i = 0; i < directions.rows() && size_ < basis_.rows(); ++i) {
      const std::span<double> direction = directions.row(i);
      if (orthogonalize(basis_.view().slice(first, size_ - first), direction) < 0.01) {
        normalize(direction);
        if (orthogonalize(basis(), direction) < 0.01) continue;
      }
      normalize(direction);
      std::ranges::copy(direction, basis_.row(size_++).begin());
    }
    if (size_ == first) return false;
    matrix_.apply(basis_.view().slice(first, size_ - first),
                  images_.view().slice(first, size_ - first));
    project(first);
    return true;
  }

  /// The leading Ritz pairs, with their images in `images`.
  DenseEigenpairs ritz_pairs(Index count, Matrix& images) const {
    auto pairs = dense_eigenpairs(Matrix(projected_.view().block(0, 0, size_, size_)), count, 1);
    images = product(pairs.vectors, images_.view().slice(0, size_));
    pairs.vectors = product(pairs.vectors, basis());
    return pairs;
  }

  void shrink(Index count) {
    Matrix images;
    const DenseEigenpairs kept = ritz_pairs(count, images);
    std::ranges::copy(kept.vectors.values(), basis_.data());
    std::ranges::copy(images.values(), images_.data());
    size_ = count;
    project(0);
  }

 private:
  [[nodiscard]] MatrixView basis() const { return basis_.view().slice(0, size_); }

  void project(Index first) {
    const Matrix rows = row_products(images_.view().slice(first, size_ - first), basis());
    for (Index i = first; i < size_; ++i) {
      for (Index j = 0; j <= i; ++j) projected_(i, j) = projected_(j, i) = rows(i - first, j);
    }
  }

  const SymmetricOperator& matrix_;
  Matrix basis_;
  Matrix images_;
  Matrix projected_;
  Index size_ = 0;
};

// Turns `images` into the residuals A v - λ v, and returns their norms.
Vector to_residuals(const DenseEigenpairs& pairs, Matrix& images) {
  Vector norms(images.rows());
  for (Index j = 0; j < images.rows(); ++j) {
    add_scaled(images.row(j), -pairs.values[j], pairs.vectors.row(j));
    norms[j] = norm(images.row(j));
  }
  return norms;
}

Eigenpairs solve_densely(const SymmetricOperator& matrix, Index count, int threads) {
  DenseEigenpairs pairs = dense_eigenpairs(entries_of(matrix), count, threads);
  Matrix images = Matrix::uninitialized(count, matrix.size());
  matrix.apply(pairs.vectors, images.view());
  Vector residuals = to_residuals(pairs, images);
  return {std::move(pairs.values), std::move(pairs.vectors), std::move(residuals), 2, true};
}

}  // namespace

double eigensolver_bytes(Index size, Index count) {
  const Index capacity = std::min(kBlocksBeforeRestart * (count + kSpareVectors), size);
  return 32 * static_cast<double>(capacity) * static_cast<double>(size + capacity);
}

// A block Krylov method with thick restarts: each pass adds the residuals of the Ritz pairs that
// have not converged. The block is as wide as the request, so it sees every repeat within it.
Eigenpairs leading_eigenpairs(const SymmetricOperator& matrix, Index count, double tolerance,
                              const Execution& execution) {
  require_within(count, 1, matrix.size(), "the number of eigenpairs");
  require_positive(tolerance, "the tolerance");
  const Index block = count + kSpareVectors;
  const Index capacity = std::min(kBlocksBeforeRestart * block, matrix.size());
  require(capacity <= kMaxSubspace, count, " eigenpairs of ", matrix.size(),
          " rows are too many; ask for ", kMaxSubspace / kBlocksBeforeRestart - kSpareVectors,
          " or fewer");
  require_memory(eigensolver_bytes(matrix.size(), count), "this many eigenpairs");
  if (capacity == matrix.size()) return solve_densely(matrix, count, execution.threads);

  Subspace subspace(matrix, capacity);
  Matrix directions(block, matrix.size());
  Random(0, Stream::solver).fill_normal(directions.values());
  Eigenpairs result;
  while (result.products < kMaxProducts && subspace.expand(std::move(directions))) {
    Matrix residuals;
    const DenseEigenpairs pairs = subspace.ritz_pairs(block, residuals);
    const Vector norms = to_residuals(pairs, residuals);
    result = {Vector(pairs.values.begin(), pairs.values.begin() + count),
              Matrix(pairs.vectors.view().slice(0, count)),
              Vector(norms.begin(), norms.begin() + count), result.products + 1};

    const double limit = std::max(tolerance * pairs.values[0], matrix.rounding_error());
    const double worst = std::ranges::max(result.residuals);
    result.converged = worst <= limit;
    if (result.converged) break;
    const double fraction = std::log(worst / pairs.values[0]) / std::log(tolerance);
    if (!keep_going(execution, "eigenvalues", fraction)) throw Cancelled();

    std::vector<Index> unconverged;
    for (Index j = 0; j < block; ++j) {
      if (norms[j] > limit) unconverged.push_back(j);
    }
    directions = select_rows(residuals, unconverged);
    if (subspace.size() + directions.rows() > capacity) subspace.shrink(capacity / 2);
  }
  return result;
}

}  // namespace tangentia
