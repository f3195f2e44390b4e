#pragma once

#include "tangentia/train.hpp"

namespace tangentia::test {

/// The network's raw outputs, point by point in plain loops.
/// φ(z) and φ'(z).
std::pair<double, double> plain_activation(const Network& network, double z);

Matrix plain_outputs(const Network& network, const Weights& weights, MatrixView x);

/// The gradient of Σ_c slopes[c] · output_c at one point, added to `gradient`.
void add_plain_gradient(const Network& network, const Weights& weights, std::span<const double> x,
                        Vector slopes, Weights& gradient);

/// The weights after `options.steps` steps of textbook backpropagation.
Weights plain_training(const Network& network, MatrixView x, MatrixView y,
                       const TrainOptions& options);

Weights zeros_like(Weights weights);
/// All weights and biases in one row.
Matrix flattened(const Weights& weights);

}  // namespace tangentia::test
