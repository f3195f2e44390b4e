#include "dynamics/eigenlearning.hpp"

#include <array>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>

namespace tangentia {
namespace {

// Stehfest's weights over their position: exp(-x) ≈ Σ weight · s / (x + s), with s = position ·
// ln 2. They add up to 1, so stopping early is a mean of fits with those ridges.
constexpr std::array kStehfest{1.0 / 12,      -385.0 / 24,    1279.0 / 3,     -46871.0 / 12,
                               505465.0 / 30, -473915.0 / 12, 1127735.0 / 21, -1020215.0 / 24,
                               328125.0 / 18, -65625.0 / 20};
// Rounding restrains any fit by about this share of the trace.
constexpr double kLeastRidge = 1e-15;

}  // namespace

double learning_threshold(const Population& population, double points, double ridge) {
  const auto& [values, counts, rest] = population;
  const double trace = std::inner_product(values.begin(), values.end(), counts.begin(), rest);
  const double whole_ridge = ridge + rest + kLeastRidge * trace;
  double low = whole_ridge / points;
  double high = (whole_ridge + trace) / points;
  for (int halving = 0; halving < 60; ++halving) {
    const double middle = std::sqrt(low) * std::sqrt(high);
    double taken = whole_ridge / middle;
    for (const auto [value, count] : std::views::zip(values, counts))
      taken += count * value / (value + middle);
    (taken > points ? low : high) = middle;
  }
  return high;
}

// The errors of two ridges have the mean product Σ energy · left · left' / (1 - Σ fit · fit' / n).
ErrorFactors error_factors(const Population& population, double points,
                           const Restraint& restraint) {
  const Vector weights = restraint.time ? Vector(std::from_range, kStehfest) : Vector{1};
  const Index modes = std::ssize(population.eigenvalues);
  Matrix left(std::ssize(weights), modes);
  for (Index j = 0; j < left.rows(); ++j) {
    const double stop =
        restraint.time ? static_cast<double>(j + 1) * std::numbers::ln2 * points / *restraint.time
                       : 0;
    const double threshold = learning_threshold(population, points, restraint.ridge + stop);
    for (Index i = 0; i < modes; ++i)
      left(j, i) = threshold / (population.eigenvalues[i] + threshold);
  }
  ErrorFactors factors{Vector(modes)};
  for (Index j = 0; j < left.rows(); ++j) {
    for (Index k = 0; k < left.rows(); ++k) {
      double shared = 0;
      for (Index i = 0; i < modes; ++i)
        shared += population.counts[i] * (1 - left(j, i)) * (1 - left(k, i));
      const double weight = weights[j] * weights[k] / std::max(1 - shared / points, 1e-12);
      factors.unlearned += weight;
      for (Index i = 0; i < modes; ++i) factors.modes[i] += weight * left(j, i) * left(k, i);
    }
  }
  for (double& factor : factors.modes) factor = std::max(factor, 0.0);
  return factors;
}

}  // namespace tangentia
