#include <algorithm>
#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "backend/simd/gegenbauer_sums.hpp"
#include "sphere/constants.hpp"
#include "sphere/legendre.hpp"
#include "sphere/profile.hpp"

// Integrates over the latitude π/2 - θ, in which square roots at t = ±1 are smooth.

namespace tangentia {
namespace {

constexpr Index kMostFrequency = 30'000;
constexpr Index kNodes = 17;
constexpr int kMostHalvings = 45;
constexpr std::size_t kMostPanels = 20'000;

struct Interval {
  double centre;
  double radius;
};

struct Nodes {
  Vector cosines;
  Vector masses;
  Vector values;

  [[nodiscard]] double integral(Index first_panel, Index panels) const {
    return dot(std::span(masses).subspan(first_panel * kNodes, panels * kNodes),
               std::span(values).subspan(first_panel * kNodes, panels * kNodes));
  }
  void append(const Nodes& other, Index first_panel, Index panels) {
    for (Vector Nodes::* part : {&Nodes::cosines, &Nodes::masses, &Nodes::values}) {
      const auto first = (other.*part).begin() + first_panel * kNodes;
      (this->*part).insert((this->*part).end(), first, first + panels * kNodes);
    }
  }
};

// It has nodes at both ends and the centre, so it sees a jump beside an edge of either half.
QuadratureRule closed_rule() {
  Jacobi legendre{Vector(kNodes - 1)};
  for (int k = 1; k < kNodes; ++k) legendre.off_diagonal.push_back(k / std::sqrt(4.0 * k * k - 1));
  return lobatto_rule(legendre, -1, 1);
}

Nodes sample(const LatitudeFunction& kernel, const QuadratureRule& rule,
             std::span<const Interval> panels, double dimension) {
  const double density = gamma_ratio((dimension - 1) / 2) * std::numbers::inv_sqrtpi;
  Nodes nodes;
  Vector latitudes;
  for (const Interval& panel : panels) {
    for (Index i = 0; i < kNodes; ++i) {
      const double latitude = panel.centre + panel.radius * rule.nodes[i];
      const double drop = std::min(2 * square(std::sin(latitude / 2)), 1 - kEpsilon);
      latitudes.push_back(latitude);
      nodes.cosines.push_back(std::sin(latitude));
      nodes.masses.push_back(2 * panel.radius * rule.weights[i] * density *
                             std::exp((dimension - 2) * std::log1p(-drop)));
    }
  }
  nodes.values = kernel(latitudes);
  return nodes;
}

double root_mean_square(const Nodes& nodes) {
  Vector terms = nodes.values;
  for (std::size_t i = 0; i < terms.size(); ++i) terms[i] *= std::sqrt(nodes.masses[i]);
  return norm(terms);
}

// Two rules, of which the second halves each panel of the first. Panels shrink about a kink.
std::pair<Nodes, Nodes> adapt(const LatitudeFunction& kernel, double dimension,
                              Index max_frequency) {
  // Further from the equator, the density underflows.
  const double reach = std::min(std::numbers::pi / 2, 38 / std::sqrt(dimension - 2));

  const Index count = 25 + max_frequency / 8 * 2;
  const double radius = reach / static_cast<double>(count);
  std::vector<Interval> panels;
  panels.reserve(count);
  for (Index i = 0; i < count; ++i)
    panels.push_back({static_cast<double>(2 * i + 1 - count) * radius, radius});

  const QuadratureRule closed = closed_rule();
  const QuadratureRule open = legendre_rule(kNodes);
  std::pair<Nodes, Nodes> rules;
  double size = 0;
  for (int halving = 0; !panels.empty(); ++halving) {
    std::vector<Interval> halves;
    for (const auto [centre, whole] : panels) {
      halves.insert(halves.end(),
                    {{centre - whole / 2, whole / 2}, {centre + whole / 2, whole / 2}});
    }
    const Nodes coarse = sample(kernel, closed, panels, dimension);
    const Nodes fine = sample(kernel, open, halves, dimension);
    size = std::max(size, root_mean_square(fine));
    const bool may_halve = halving < kMostHalvings && panels.size() < kMostPanels;
    panels.clear();
    for (Index i = 0; i < std::ssize(halves) / 2; ++i) {
      if (may_halve &&
          std::abs(coarse.integral(i, 1) - fine.integral(2 * i, 2)) > kEpsilon * size) {
        panels.insert(panels.end(), {halves[2 * i], halves[2 * i + 1]});
      } else {
        rules.first.append(coarse, i, 1);
        rules.second.append(fine, 2 * i, 2);
      }
    }
  }
  return rules;
}

Vector project(const Nodes& nodes, Index dimension, Index count) {
  Vector weights = nodes.values;
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] *= nodes.masses[i];
  Vector sums(count);
  simd::add_gegenbauer_sums(dimension, nodes.cosines, weights, sums);
  return sums;
}

}  // namespace

SphereSpectrum quadrature_spectrum(const LatitudeFunction& kernel, Index dimension,
                                   Index max_frequency, double roundings) {
  require_within(max_frequency, 0, kMostFrequency, "for this kernel, the highest frequency");
  const std::vector<Wide> counts = multiplicities(dimension, max_frequency);
  // Where there are more harmonics than this, rounding exceeds any eigenvalue that is possible.
  const Index computed = std::ranges::upper_bound(counts, Wide(1e40)) - counts.begin();
  const auto [coarse, fine] = adapt(kernel, static_cast<double>(dimension), computed);
  const Vector rough = project(coarse, dimension, computed);
  const Vector values = project(fine, dimension, computed);
  const double size = root_mean_square(fine);

  SphereSpectrum spectrum(max_frequency + 1);
  for (Index k = 0; k <= max_frequency; ++k) {
    // By Cauchy and Schwarz, the terms' sizes sum to at most this.
    spectrum[k].error = Wide(size) / counts[k].sqrt();
    if (k >= computed) continue;
    // One difference can be small by chance, so those of the neighbours count too.
    double difference = 0;
    for (Index j = k; j < std::min(k + 3, computed); ++j) {
      difference = std::max(difference, std::abs(values[j] - rough[j]));
    }
    spectrum[k].value = values[k];
    spectrum[k].error =
        spectrum[k].error * (kEpsilon * (12 + roundings + 2 * std::sqrt(k))) + 4 * difference;
  }
  return spectrum;
}

}  // namespace tangentia
