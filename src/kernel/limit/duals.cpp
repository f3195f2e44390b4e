#include "kernel/limit/duals.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "backend/simd/kernel_map.hpp"
#include "linalg/quadrature.hpp"
#include "tangentia/kernel.hpp"

// tanh z is the mean of erf(z / (√2 K)) over K from Kolmogorov's distribution. Gauss's rule in ln K
// turns that into a short sum, which converges at about the same pace for inputs of any size.

namespace tangentia {
namespace {

using simd::Dual;
using Erfs = std::vector<Dual::Erf>;

constexpr Index kFloat32Terms = 5;
constexpr Index kFloat64Terms = 12;

// Up to a factor, the density of ln K. Each of the two series converges at once on its side of 1.
double log_density(double k) {
  using std::numbers::pi;
  double sum = 0;
  for (int j = 1; j <= 6; ++j) {
    const double exponent = k < 1 ? square((2 * j - 1) * pi / k) / 8 : 2 * square(j * k);
    const double factor =
        k < 1 ? std::sqrt(2 * pi) / k * (2 * exponent - 1) : (j % 2 == 1 ? 4 : -4) * exponent;
    sum += factor * std::exp(-exponent);
  }
  return sum;
}

// Of size · tanh(size · z).
Erfs erfs_of(Index terms, double size) {
  constexpr Index kNodes = 400;
  Vector nodes(kNodes);
  Matrix basis(terms + 1, kNodes);
  for (Index i = 0; i < kNodes; ++i) {
    nodes[i] = -2.5 + 4.6 * static_cast<double>(i) / kNodes;
    basis(0, i) = std::sqrt(log_density(std::exp(nodes[i])));
  }
  normalize(basis.row(0));
  Jacobi jacobi;
  for (Index j = 0; j < terms; ++j) {
    std::ranges::transform(nodes, basis.row(j), basis.row(j + 1).begin(), std::multiplies{});
    jacobi.diagonal.push_back(dot(basis.row(j), basis.row(j + 1)));
    jacobi.off_diagonal.push_back(orthogonalize(basis.view().slice(0, j + 1), basis.row(j + 1)));
    normalize(basis.row(j + 1));
  }
  const QuadratureRule rule = gauss_rule(jacobi);
  Erfs erfs;
  for (Index j = 0; j < terms; ++j)
    erfs.push_back({size * rule.weights[j], square(size * std::exp(-rule.nodes[j]))});
  return erfs;
}

}  // namespace

Dual dual_of(Activation activation, double leak, Precision precision) {
  using enum Dual::Form;
  if (activation == Activation::relu || activation == Activation::leaky_relu)
    return {activation, relu, leak};
  static const Erfs kGate{{0.5, 1}};
  if (activation == Activation::gelu) return {activation, gelu, 0, 0.5, kGate};
  if (activation == Activation::sine) return {activation, sine};
  static const Erfs kErf{{1, 2}};
  if (activation == Activation::erf) return {.activation = activation, .form = erfs, .erfs = kErf};
  static const Erfs kExpansions[2][2] = {
      {erfs_of(kFloat32Terms, 1), erfs_of(kFloat64Terms, 1)},
      {erfs_of(kFloat32Terms, 0.5), erfs_of(kFloat64Terms, 0.5)}};
  const bool sigmoid = activation != Activation::tanh;
  return {activation, activation == Activation::silu ? gelu : erfs, 0, sigmoid ? 0.5 : 0,
          kExpansions[sigmoid ? 1 : 0][precision == Precision::float64 ? 1 : 0]};
}

double expansion_error(Activation activation) {
  const Dual used = dual_of(activation, 0, Precision::float64);
  if (used.erfs.size() <= 1) return 0;
  const Erfs more = erfs_of(Dual::kMostErfs, activation == Activation::tanh ? 1 : 0.5);
  Dual longer = used;
  longer.erfs = more;
  double worst = 0;
  for (int octave = -12; octave <= 24; ++octave) {
    const auto [values, slopes] = simd::own_moments(used, std::exp2(octave / 2.0));
    const auto [true_values, true_slopes] = simd::own_moments(longer, std::exp2(octave / 2.0));
    worst =
        std::max({worst, std::abs(values / true_values - 1), std::abs(slopes / true_slopes - 1)});
  }
  return worst;
}

}  // namespace tangentia
