#pragma once

#include <vector>

#include "backend/cpu/dense.hpp"
#include "linalg/quadrature.hpp"

namespace tangentia {

/// An orthonormal basis of the Krylov space of some start vectors, which grows by one block for
/// each product, and the operator in that basis. With one start, it is the plain Lanczos process.
class KrylovSpace {
 public:
  /// `spare` random vectors widen the block. Address space is set aside for `capacity` vectors.
  KrylovSpace(MatrixView starts, Index spare, Index capacity);

  /// The block to multiply next. It has no rows once the space is invariant.
  [[nodiscard]] MatrixView pending() const {
    return basis().slice(multiplied(), rows_ - multiplied());
  }
  [[nodiscard]] bool finished() const { return rows_ == multiplied(); }
  /// The next block would exceed the capacity.
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] Index multiplied() const { return ends_.back(); }

  /// Takes the operator times `pending()`, and overwrites it. Directions below `noise` are dropped.
  void extend(View<double> products, double noise, int threads);

  /// The weights sum to ‖starts‖².
  [[nodiscard]] SpectralMeasure rules(double noise, double right) const;
  /// Of a space with one start.
  [[nodiscard]] Jacobi jacobi() const;

  /// The Ritz pairs, in the basis, of the first `share` of the blocks.
  [[nodiscard]] DenseEigenpairs ritz_pairs(double share) const;
  [[nodiscard]] MatrixView basis() const { return {basis_.data(), rows_, size_}; }
  /// Each start's coordinates in the first block.
  [[nodiscard]] const Matrix& starts() const { return starts_; }

 private:
  /// Adds what is new in `rows`, which are orthogonal to the basis so far, and returns their
  /// coordinates in the new block.
  Matrix add_block(MatrixView rows, double noise, int threads);
  [[nodiscard]] Matrix projected(Index size) const;

  Index size_;
  Index capacity_;
  Index rows_ = 0;
  detail::Storage<double> basis_;
  Matrix starts_;
  std::vector<Index> ends_{0};  ///< Of the blocks that were multiplied, after a 0.
  std::vector<Vector> band_;    ///< Each column of the projected operator, from its diagonal down.
};

}  // namespace tangentia
