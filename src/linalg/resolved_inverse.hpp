#pragma once

#include <functional>
#include <optional>

#include "backend/cpu/dense.hpp"

namespace tangentia {

/// Least squares with a Gram matrix, on the directions that its rounding does not decide. The
/// others fade out smoothly, so that the order of the rows decides nothing either.
/// docs/mathematics.md gives the method.
class ResolvedInverse {
 public:
  struct Solved {
    Matrix vectors;
    /// Rows that are as large as the change that rounding could make to `vectors` as a whole.
    Matrix doubts;
    double rounding = 0;  ///< About that of a sum of these vectors against a row of the kernel.
  };

  /// `again` may be asked for the matrix once more. Each entry is good to `resolution` · √(G_ii
  /// G_jj). The matrix includes the `ridge`.
  ResolvedInverse(Matrix matrix, const std::function<Matrix()>& again, double resolution,
                  double ridge, int threads);

  /// The directions that are resolved.
  [[nodiscard]] Index rank() const { return rank_; }
  [[nodiscard]] Solved solve(MatrixView targets) const;
  /// For each row k, kᵀ G⁻¹ k.
  [[nodiscard]] Vector quadratic_forms(MatrixView rows) const {
    return factor_.value().quadratic_forms(rows);
  }

 private:
  /// Replaces `rest` by what the solution leaves of it, or by more than that.
  [[nodiscard]] Matrix apply(Matrix& rest) const;

  double resolution_;
  Vector sizes_;  ///< The roots of the diagonal.
  Vector shift_;  ///< What is added to the diagonal, if the spectrum runs down into the rounding.
  std::optional<PivotedCholesky> factor_;
  Index rank_ = 0;
};

}  // namespace tangentia
