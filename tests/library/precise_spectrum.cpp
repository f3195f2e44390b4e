#include "precise_spectrum.hpp"

#include <boost/math/quadrature/gauss.hpp>
#include <boost/multiprecision/mpfr.hpp>

namespace tangentia::test {
namespace {

namespace mp = boost::multiprecision;
using Real = mp::number<mp::mpfr_float_backend<80>, mp::et_off>;

const Real kPi = acos(Real(-1));

Real kernel_at(const Real& t, const NtkOptions& network, KernelKind kind, int dimension) {
  const Real weight = Real(network.weight_std) * network.weight_std;
  const Real bias = Real(network.bias_std) * network.bias_std;
  Real product = t / dimension;
  Real power = Real(1) / dimension;
  Real tangent = 0;
  Real mean = 0;
  for (Index l = 0; l < network.depth; ++l) {
    const Real covariance = weight * product + bias;
    const Real variance = weight * power + bias;
    const Real angle = acos(covariance / variance);
    const Real step = (1 - angle / kPi) / 2;
    const Real branch_tangent = step * (weight * tangent + covariance);
    const Real branch_mean = sqrt(variance / (2 * kPi));
    if (!network.residual || l == 0) product = power = tangent = mean = 0;
    product += variance * sin(angle) / (2 * kPi) + step * covariance + 2 * mean * branch_mean;
    power += variance / 2 + 2 * mean * branch_mean;
    tangent += branch_tangent;
    mean += branch_mean;
  }
  return weight * product + bias + (kind == KernelKind::ntk ? weight * tangent : Real(0));
}

// Even panels, which shrink towards both ends, where singularities lie near.
std::vector<Real> panel_edges() {
  constexpr int kEven = 24;
  constexpr int kHalvings = 10;
  std::vector<Real> edges{0, kPi};
  for (int i = 1; i < kEven; ++i) edges.push_back(kPi * i / kEven);
  for (int i = 1; i <= kHalvings; ++i) {
    edges.insert(edges.end(), {ldexp(kPi / kEven, -i), kPi - ldexp(kPi / kEven, -i)});
  }
  std::sort(edges.begin(), edges.end());
  return edges;
}

}  // namespace

Vector precise_spectrum(const NtkOptions& network, KernelKind kind, int dimension,
                        int max_frequency) {
  using Gauss = boost::math::quadrature::gauss<Real, 44>;
  const std::vector<Real> edges = panel_edges();
  std::vector<Real> sums(max_frequency + 1);
  Real mass = 0;
  for (std::size_t panel = 1; panel < edges.size(); ++panel) {
    const Real radius = (edges[panel] - edges[panel - 1]) / 2;
    for (std::size_t i = 0; i < 2 * Gauss::abscissa().size(); ++i) {
      const Real angle =
          edges[panel] - radius + (i % 2 == 0 ? radius : -radius) * Gauss::abscissa()[i / 2];
      const Real weight = radius * Gauss::weights()[i / 2] * pow(sin(angle), dimension - 2);
      const Real t = cos(angle);
      Real previous = 0;
      Real current = weight * kernel_at(t, network, kind, dimension);
      mass += weight;
      for (int k = 0; k <= max_frequency; ++k) {
        sums[k] += current;
        previous =
            k == 0 ? t * current
                   : (t * current * (2 * k + dimension - 2) - previous * k) / (k + dimension - 2);
        previous.swap(current);
      }
    }
  }
  Vector values;
  for (const Real& sum : sums) values.push_back(static_cast<double>(sum / mass));
  return values;
}

}  // namespace tangentia::test
