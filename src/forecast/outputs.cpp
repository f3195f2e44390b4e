#include "forecast/outputs.hpp"

#include "base/vectors.hpp"
#include "tangentia/model.hpp"

namespace tangentia {

Matrix initial_outputs(const Network& network, MatrixView x, Index outputs,
                       const KernelOptions& options, const Execution& execution) {
  if (network.start == Start::zero || options.kind == KernelKind::precomputed)
    return {x.rows(), outputs};
  return evaluate(network, initial_weights(network, x.cols(), outputs), x, execution);
}

Matrix starting_residual(const Network& network, MatrixView x, MatrixView y,
                         const KernelOptions& options, const Execution& execution) {
  Matrix residual(y);
  add_scaled(residual.values(), -1,
             initial_outputs(network, x, y.cols(), options, execution).values());
  return residual;
}

}  // namespace tangentia
