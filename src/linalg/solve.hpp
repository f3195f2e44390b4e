#pragma once

#include "tangentia/execution.hpp"
#include "tangentia/operator.hpp"

// Linear systems that are too large to factorise.

namespace tangentia {

/// The inverse of a Nyström approximation: the part of a matrix that some of its rows explain, plus
/// a diagonal for the rest.
class Nystrom {
 public:
  /// `rows` are the matrix's rows at the positions `chosen`. They and `diagonal` lack the ridge.
  Nystrom(Matrix rows, std::span<const Index> chosen, const Vector& diagonal, double ridge,
          int threads);

  /// Overwrites each row.
  void apply(View<double> vectors) const;

 private:
  Vector weights_;  ///< One over the root of the diagonal part.
  Matrix factor_;   ///< F, with the inverse W (I - FᵀF) W.
  Index rank_;
  int threads_;
};

struct Solution {
  Matrix vectors;
  double residual = 0;  ///< Over all rows, relative to the right-hand sides.
  Index products = 0;
  Matrix doubts;  ///< About the change that further products would make to `vectors`.
};

/// Preconditioned conjugate gradients for all rows of `targets` as one block. It stops at the
/// `tolerance` on the residual or after `most_products`, and returns the best that it has seen.
Solution solve(const SymmetricOperator& matrix, const Nystrom& preconditioner, MatrixView targets,
               double tolerance, Index most_products, const Execution& execution);

/// Copies of the right-hand sides that it takes.
inline constexpr double kSolveCopies = 14;

}  // namespace tangentia
