#include "forecast/outputs.hpp"

#include "tangentia/model.hpp"

namespace tangentia {

Matrix initial_outputs(const Network& network, MatrixView x, Index outputs,
                       const KernelOptions& options, const Execution& execution) {
  if (network.start == Start::zero || options.kind == KernelKind::precomputed)
    return {x.rows(), outputs};
  return evaluate(network, initial_weights(network, x.cols(), outputs), x, execution);
}

}  // namespace tangentia
