#include "support.hpp"

#include <cmath>
#include <numbers>
#include <random>

namespace tangentia::test {
namespace {

using Real = long double;
constexpr Real kPi = std::numbers::pi_v<Real>;

// Second moments of the pairs (x, x), (x', x') and (x, x').
struct Moments {
  Real first = 0;
  Real second = 0;
  Real cross = 0;
};

double plain_entry(const Network& network, std::span<const double> a, std::span<const double> b,
                   KernelKind kind) {
  Index fan_in = std::ssize(a);
  Moments inputs;
  for (Index k = 0; k < fan_in; ++k) {
    inputs.first += Real{a[k]} * a[k] / fan_in;
    inputs.second += Real{b[k]} * b[k] / fan_in;
    inputs.cross += Real{a[k]} * b[k] / fan_in;
  }
  Real tangent = 0;
  Real mean_a = 0;
  Real mean_b = 0;
  for (const Layer& layer : network.layers) {
    const Real alpha = std::pow(Real{layer.weights.multiplier.at(fan_in)}, 2) * fan_in;
    const Real beta = std::pow(Real{layer.bias.multiplier.at(fan_in)}, 2);
    const Real weight = alpha * std::pow(Real{layer.weights.std.at(fan_in)}, 2);
    const Real bias = beta * std::pow(Real{layer.bias.std.at(fan_in)}, 2);
    const Moments z{weight * inputs.first + bias, weight * inputs.second + bias,
                    weight * inputs.cross + bias};
    const Real theta = weight * tangent + (layer.weights.trained ? alpha * inputs.cross : 0) +
                       (layer.bias.trained ? beta : 0);
    if (&layer == &network.layers.back()) {
      return static_cast<double>(kind == KernelKind::ntk ? theta : z.cross);
    }
    const Real size = std::sqrt(z.first * z.second);
    const Real angle = std::acos(std::clamp<Real>(z.cross / size, -1, 1));
    const Real branch_a = std::sqrt(z.first / (2 * kPi));
    const Real branch_b = std::sqrt(z.second / (2 * kPi));
    if (!layer.residual) {
      inputs = {};
      tangent = mean_a = mean_b = 0;
    }
    inputs.first += z.first / 2 + 2 * mean_a * branch_a;
    inputs.second += z.second / 2 + 2 * mean_b * branch_b;
    inputs.cross += size * (std::sin(angle) + (kPi - angle) * std::cos(angle)) / (2 * kPi) +
                    mean_a * branch_b + mean_b * branch_a;
    tangent += theta * (kPi - angle) / (2 * kPi);
    mean_a += branch_a;
    mean_b += branch_b;
    fan_in = layer.width;
  }
  return NAN;
}

}  // namespace

Matrix normal_matrix(Index rows, Index cols, int seed) {
  std::mt19937 engine(seed);
  std::normal_distribution<double> normal;
  Matrix matrix(rows, cols);
  for (double& value : matrix.values()) value = normal(engine);
  return matrix;
}

Matrix line_grid(Index points, double first, double last) {
  Matrix x(points, 1);
  for (Index i = 0; i < points; ++i) {
    x(i, 0) = std::lerp(first, last, static_cast<double>(i) / static_cast<double>(points - 1));
  }
  return x;
}

Matrix of_angle(const Matrix& x, const std::function<double(double)>& function) {
  Matrix y(x.rows(), 1);
  for (Index i = 0; i < x.rows(); ++i) y(i, 0) = function(std::atan2(x(i, 1), x(i, 0)));
  return y;
}

double largest_difference(MatrixView a, MatrixView b) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) return INFINITY;
  double largest = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < a.cols(); ++j) {
      const double difference = std::abs(a(i, j) - b(i, j));
      if (std::isnan(difference)) return INFINITY;
      largest = std::max(largest, difference);
    }
  }
  return largest;
}

double largest_entry(MatrixView matrix) {
  return largest_difference(matrix, Matrix(matrix.rows(), matrix.cols()));
}

Matrix plain_kernel(const Network& network, MatrixView x, MatrixView other, KernelKind kind) {
  Matrix kernel(x.rows(), other.rows());
  for (Index i = 0; i < x.rows(); ++i) {
    for (Index j = 0; j < other.rows(); ++j) {
      kernel(i, j) = plain_entry(network, x.row(i), other.row(j), kind);
    }
  }
  return kernel;
}

std::vector<Network> assorted_networks(Index width) {
  std::vector<Network> networks{
      ntk_network({.depth = 1, .width = width, .bias_std = 0}),
      ntk_network({.depth = 3, .width = width, .bias_std = 0}),
      ntk_network({.depth = 4, .width = width, .weight_std = 1.1, .bias_std = 0.7}),
      ntk_network({.depth = 3, .width = width, .weight_std = 0.8, .residual = true}),
      standard_network({.depth = 2, .width = width}),
      standard_network({.depth = 3, .width = width, .bias_std = 0, .residual = true})};
  using enum TwoLayerBias;
  for (const TwoLayerBias bias : {none, zero, homogeneous, gaussian}) {
    networks.push_back(two_layer_network({.width = width, .weight_std = 2.5, .bias = bias}));
  }
  for (Index layer = 0; layer <= 2; ++layer) {
    freeze(networks.emplace_back(ntk_network({.width = width})), layer);
  }
  scale_output(networks.emplace_back(ntk_network({.depth = 1, .width = width})), 3);
  return networks;
}

}  // namespace tangentia::test
