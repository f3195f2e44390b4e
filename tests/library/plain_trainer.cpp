#include "plain_trainer.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "core/random.hpp"
#include "tangentia/model.hpp"

namespace tangentia::test {
namespace {

struct Trace {
  std::vector<Vector> inputs;
  std::vector<Vector> sums;  // Pre-activations.
};

Trace forward(const Network& network, const Weights& weights, std::span<const double> x) {
  Trace trace;
  Vector h(x.begin(), x.end());
  for (std::size_t l = 0; l < weights.size(); ++l) {
    const Layer& layer = network.layers[l];
    const Index fan_in = std::ssize(h);
    const double alpha = layer.weights.multiplier.at(fan_in);
    const double beta = layer.bias.multiplier.at(fan_in);
    Vector z = weights[l].bias;
    for (Index j = 0; j < std::ssize(z); ++j) {
      z[j] =
          alpha * std::inner_product(h.begin(), h.end(), weights[l].weights.row(j).begin(), 0.0) +
          beta * z[j];
    }
    trace.inputs.push_back(h);
    trace.sums.push_back(z);
    if (!layer.residual) h.assign(z.size(), 0);
    for (std::size_t j = 0; j < z.size(); ++j) h[j] += plain_activation(network, z[j]).first;
  }
  return trace;
}

Vector loss_slopes(Loss loss, Vector f, std::span<const double> y, std::size_t points) {
  if (loss == Loss::cross_entropy) {
    double total = 0;
    for (double& value : f) total += value = std::exp(value);
    for (double& value : f) value /= total;
  }
  double factor = 1.0 / static_cast<double>(points);
  if (loss == Loss::half_sse) factor = 1;
  if (loss == Loss::mse) factor *= 2.0 / static_cast<double>(f.size());
  for (std::size_t c = 0; c < f.size(); ++c) f[c] = factor * (f[c] - y[c]);
  return f;
}

void descend(std::span<double> values, std::span<const double> gradient, std::span<double> velocity,
             std::span<double> power, const TrainOptions& options, Index step) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    double direction = 0;
    if (options.optimizer == Optimizer::adam) {
      velocity[i] = 0.9 * velocity[i] + 0.1 * gradient[i];
      power[i] = 0.999 * power[i] + 0.001 * gradient[i] * gradient[i];
      direction = velocity[i] / (1 - std::pow(0.9, step)) /
                  (std::sqrt(power[i] / (1 - std::pow(0.999, step))) + 1e-8);
    } else {
      direction = velocity[i] = options.momentum * velocity[i] + gradient[i];
    }
    values[i] -= options.learning_rate.value_or(NAN) * direction;
  }
}

}  // namespace

std::pair<double, double> plain_activation(const Network& network, double z) {
  if (network.activation == Activation::relu)
    return z > 0 ? std::pair(z, 1.0) : std::pair(0.0, 0.0);
  const double bell = std::exp(-z * z) * std::numbers::inv_sqrtpi;
  const double below = std::erfc(-z / std::numbers::sqrt2) / 2;
  switch (network.activation) {
    case Activation::leaky_relu:
      return z > 0 ? std::pair(z, 1.0) : std::pair(network.leak * z, network.leak);
    case Activation::erf: return {std::erf(z), 2 * bell};
    case Activation::gelu:
      return {z * below, below + z * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi)};
    case Activation::sine: return {std::sin(z), std::cos(z)};
    case Activation::tanh: return {std::tanh(z), std::pow(std::cosh(z), -2)};
    case Activation::silu:
      return {z / (1 + std::exp(-z)),
              1 / (1 + std::exp(-z)) + z * std::pow(2 * std::cosh(z / 2), -2)};
    case Activation::sigmoid: return {1 / (1 + std::exp(-z)), std::pow(2 * std::cosh(z / 2), -2)};
    default: return {};
  }
}

Matrix plain_outputs(const Network& network, const Weights& weights, MatrixView x) {
  Matrix outputs(x.rows(), weights.back().weights.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    std::ranges::copy(forward(network, weights, x.row(i)).sums.back(), outputs.row(i).begin());
  }
  return outputs;
}

void add_plain_gradient(const Network& network, const Weights& weights, std::span<const double> x,
                        Vector slopes, Weights& gradient) {
  const Trace trace = forward(network, weights, x);
  for (Index l = network.depth(); l >= 0; --l) {
    const Layer& layer = network.layers[l];
    const Index fan_in = std::ssize(trace.inputs[l]);
    const double alpha = layer.weights.multiplier.at(fan_in);
    const double beta = layer.bias.multiplier.at(fan_in);
    Vector before = layer.residual ? slopes : Vector(fan_in);
    for (Index j = 0; j < std::ssize(slopes); ++j) {
      if (l < network.depth()) slopes[j] *= plain_activation(network, trace.sums[l][j]).second;
      if (slopes[j] == 0) continue;
      if (layer.bias.trained) gradient[l].bias[j] += beta * slopes[j];
      for (Index k = 0; k < fan_in; ++k) {
        if (layer.weights.trained)
          gradient[l].weights(j, k) += alpha * slopes[j] * trace.inputs[l][k];
        before[k] += alpha * slopes[j] * weights[l].weights(j, k);
      }
    }
    slopes = before;
  }
}

Weights plain_training(const Network& network, MatrixView x, MatrixView y,
                       const TrainOptions& options) {
  Weights weights = initial_weights(network, x.cols(), y.cols());
  const Matrix baseline = network.start == Start::zero ? plain_outputs(network, weights, x)
                                                       : Matrix(y.rows(), y.cols());
  Weights velocity = zeros_like(weights);
  Weights power = velocity;
  std::vector<Index> order(x.rows());
  std::iota(order.begin(), order.end(), 0);
  Random random(network.seed, Stream::batches);
  std::span<const Index> left;
  for (Index step = 1; step <= options.steps; ++step) {
    if (left.empty()) {
      random.shuffle(order);
      left = order;
    }
    const auto batch = left.first(
        options.batch_size > 0 ? std::min(options.batch_size, std::ssize(left)) : x.rows());
    left = left.subspan(batch.size());
    Weights gradient = zeros_like(weights);
    for (const Index i : batch) {
      Vector f = forward(network, weights, x.row(i)).sums.back();
      for (Index c = 0; c < y.cols(); ++c) f[c] -= baseline(i, c);
      add_plain_gradient(network, weights, x.row(i),
                         loss_slopes(options.loss, f, y.row(i), batch.size()), gradient);
    }
    for (std::size_t l = 0; l < weights.size(); ++l) {
      descend(weights[l].weights.values(), gradient[l].weights.values(),
              velocity[l].weights.values(), power[l].weights.values(), options, step);
      descend(weights[l].bias, gradient[l].bias, velocity[l].bias, power[l].bias, options, step);
    }
  }
  return weights;
}

Weights zeros_like(Weights weights) {
  for (LayerWeights& layer : weights) {
    std::ranges::fill(layer.weights.values(), 0.0);
    std::ranges::fill(layer.bias, 0.0);
  }
  return weights;
}

Matrix flattened(const Weights& weights) {
  Vector values;
  for (const LayerWeights& layer : weights) {
    values.insert(values.end(), layer.weights.values().begin(), layer.weights.values().end());
    values.insert(values.end(), layer.bias.begin(), layer.bias.end());
  }
  return transposed(Matrix::column(values));
}

}  // namespace tangentia::test
