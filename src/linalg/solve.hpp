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
  Matrix doubts;        ///< About the change that further products would make to `vectors`.
  double rounding = 0;  ///< What the matrix's own error may add to the residual.
};

/// An iteration stops when its residual is this small, or when either of the others is this large.
struct SolveLimits {
  double residual = 0;
  double rounding = 0;
  Index products = 0;
};

/// Preconditioned conjugate gradients for all rows of `targets` as one block. It returns the best
/// that it has seen. `earlier` may be a solution for a rougher copy of the matrix, to go on from.
Solution solve(const SymmetricOperator& matrix, const Nystrom& preconditioner, MatrixView targets,
               const SolveLimits& limits, Solution earlier, const Execution& execution);

/// Copies of the right-hand sides that it takes.
inline constexpr double kSolveCopies = 14;

}  // namespace tangentia
