#pragma once

#include "tangentia/system.hpp"

// Between targets, with a row for each point, and the vectors that a Gram matrix acts on: one for
// each output, or a single one if the matrix couples the outputs.

namespace tangentia {

inline Matrix as_vectors(MatrixView values, bool coupled) {
  if (!coupled) return transposed(values);
  const Matrix dense(values);
  return Matrix(MatrixView(dense.data(), 1, dense.size()));
}

/// `vectors` are whole rows of a Matrix.
inline Matrix as_outputs(MatrixView vectors, Index outputs) {
  if (vectors.rows() == outputs) return transposed(vectors);
  return Matrix(MatrixView(vectors.data(), vectors.cols() / outputs, outputs));
}

/// y less the outputs before training. It checks that y fits the system.
Matrix starting_residual(const TangentSystem& system, MatrixView y, const Execution& execution);

/// The same relative to ‖y‖, with the `given` initial outputs if there are any.
Matrix relative_residual(const TangentSystem& system, MatrixView y, MatrixView given,
                         const Execution& execution);

/// No ridge leaves a null space.
inline std::optional<Matrix> unlearned_part(const TangentSystem& system, MatrixView residual) {
  return system.ridge() > 0 ? Matrix(residual.rows(), residual.cols()) : system.null_part(residual);
}

}  // namespace tangentia
