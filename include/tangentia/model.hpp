#pragma once

#include "tangentia/execution.hpp"
#include "tangentia/matrix.hpp"
#include "tangentia/network.hpp"

// The network at its real, finite width.

namespace tangentia {

/// The weights that training starts from: `network.weights` if there are any, and otherwise a draw
/// that depends on the seed alone.
[[nodiscard]] Weights initial_weights(const Network& network, Index inputs, Index outputs);

/// The outputs for these weights, one row for each row of `x`, in double precision. Under
/// `Start::zero` the outputs for the initial weights are subtracted, as they are in training.
[[nodiscard]] Matrix evaluate(const Network& network, const Weights& weights, MatrixView x,
                              const Execution& execution = {});

}  // namespace tangentia
