#pragma once

#include "tangentia/kernel.hpp"
#include "tangentia/network.hpp"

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

inline KernelOptions for_outputs(KernelOptions options, Index outputs) {
  options.outputs = outputs;
  return options;
}

/// The network's outputs before training.
Matrix initial_outputs(const Network& network, MatrixView x, Index outputs,
                       const KernelOptions& options, const Execution& execution);

/// y less those outputs.
Matrix starting_residual(const Network& network, MatrixView x, MatrixView y,
                         const KernelOptions& options, const Execution& execution);

}  // namespace tangentia
