#include "study/extrapolation.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "study/size_curve.hpp"

namespace tangentia {
namespace {

// Ranks are lumped into bins of this factor, up to far beyond any number of points.
constexpr double kRankFactor = 1.15;
constexpr double kLastRank = 1e13;
constexpr double kRoundingShare = 1e-12;  // Of the top eigenvalue.
constexpr double kLeastDecay = 1.05;
constexpr double kMostDecay = 6;
// The powers tried are spaced evenly in their logarithm, and the shares of noise evenly.
constexpr Index kPowers = 60;
constexpr double kLeastPower = 0.03;
constexpr double kMostPower = 8;
constexpr Index kShares = 25;
// How far the logarithm of a true mean error lies from the best such curve.
constexpr double kMisfit = 0.01;
// Beyond the fit's own doubt, this share of the forecast fall is uncertain, and this much for each
// doubling of the points.
constexpr double kFallDoubt = 0.1;
constexpr double kDoublingDoubt = 0.01;
// Few points hide the noise, which leaves this much over their root.
constexpr double kFewPointsDoubt = 1.2;

double log_of(double error) { return std::log(std::max(error, 1e-30)); }

// With the ridge δ, Σ 1 / (x + δ) is 1 / κ, and its slope shows how fast the eigenvalues fall.
Population power_law_like(const Vector& gram_eigenvalues) {
  const auto points = static_cast<double>(gram_eigenvalues.size());
  const double ridge = median(gram_eigenvalues);
  double sum = 0;
  double squares = 0;
  for (const double value : gram_eigenvalues) {
    sum += 1 / (std::max(value, 0.0) + ridge);
    squares += 1 / square(std::max(value, 0.0) + ridge);
  }
  const double fitted = points - ridge * sum;
  const double twice_fitted = points - square(sum) / squares;
  const double decay =
      std::clamp(fitted / std::max(fitted - twice_fitted, 1e-9), kLeastDecay, kMostDecay);

  Population population;
  double first = 1;
  while (first < kLastRank) {
    const double count = std::ceil(first * (kRankFactor - 1));
    population.eigenvalues.push_back(std::pow(first + (count - 1) / 2, -decay));
    population.counts.push_back(count);
    first += count;
  }
  population.rest_trace = std::pow(kLastRank, 1 - decay) / (decay - 1);
  const double factor = 1 / sum / learning_threshold(population, fitted, 0);
  scale(population.eigenvalues, factor);
  population.rest_trace *= factor;
  return population;
}

}  // namespace

Population population_like(Vector gram_eigenvalues) {
  const auto points = static_cast<double>(gram_eigenvalues.size());
  const double rounding = kRoundingShare * gram_eigenvalues[0];
  const auto is_zero = [&](double value) { return value <= rounding; };
  if (!is_zero(median(gram_eigenvalues))) return power_law_like(gram_eigenvalues);
  std::erase_if(gram_eigenvalues, is_zero);
  scale(gram_eigenvalues, 1 / points);
  return {gram_eigenvalues, Vector(gram_eigenvalues.size(), 1)};
}

Extrapolation::Extrapolation(Population population, Restraint restraint, Index rows_per_point,
                             std::span<const Measured> measured)
    : population_(std::move(population)),
      restraint_(restraint),
      rows_per_point_(rows_per_point),
      energies_(kPowers, std::ssize(population_.counts) + 1),
      last_(measured.back()) {
  for (Index p = 0; p < kPowers; ++p) {
    const double power =
        kLeastPower * std::pow(kMostPower / kLeastPower, static_cast<double>(p) / (kPowers - 1));
    double rank = 1;
    for (const auto [i, count] : std::views::enumerate(population_.counts)) {
      energies_(p, i) = std::pow(rank, -power) - std::pow(rank + count, -power);
      rank += count;
    }
    energies_.row(p).back() = std::pow(rank, -power);
  }
  std::vector<Vector> errors;
  for (const Measured& one : measured) {
    errors.push_back(errors_at(one.points));
    // Subsets of one sample differ less than samples do, and larger samples less than smaller ones.
    const double share = static_cast<double>(one.points) / static_cast<double>(last_.points);
    if (share < 1) sample_spread_ += square(one.spread) * share / (1 - share);
  }
  sample_spread_ = std::sqrt(sample_spread_ / static_cast<double>(measured.size() - 1));

  double least = HUGE_VAL;
  for (Index p = 0; p < kPowers; ++p) {
    for (Index s = 0; s < kShares; ++s) {
      const double share = static_cast<double>(s) / kShares;
      Guess guess{p, (1 - share) / std::max(errors.back()[p], 1e-300),
                  share / errors.back().back()};
      // The least squares of the logarithms, with a free level.
      double total = 0;
      double sum = 0;
      double squares = 0;
      for (const auto& [one, own] : std::views::zip(measured, errors)) {
        const double gap =
            log_of(one.error) - log_of(guess.signal * own[p] + guess.noise * own.back());
        const double doubt = one.subsets > 1 ? square(one.spread) / static_cast<double>(one.subsets)
                                             : square(sample_spread_);
        const double weight = 1 / (doubt + square(kMisfit));
        total += weight;
        sum += weight * gap;
        squares += weight * square(gap);
      }
      guess.weight = squares - square(sum) / total;
      least = std::min(least, guess.weight);
      guesses_.push_back(guess);
    }
  }
  // A curve that none of them fits has that much less to say about them.
  const double misfit = std::max(least / static_cast<double>(measured.size()), 1.0);
  double total = 0;
  for (Guess& guess : guesses_)
    total += guess.weight = std::exp((least - guess.weight) / 2 / misfit);
  for (Guess& guess : guesses_) guess.weight /= total;
}

Vector Extrapolation::errors_at(Index points) const {
  ErrorFactors factors =
      error_factors(population_, static_cast<double>(points * rows_per_point_), restraint_);
  factors.modes.push_back(factors.unlearned);
  Vector errors;
  for (Index p = 0; p < kPowers; ++p) errors.push_back(dot(energies_.row(p), factors.modes));
  errors.push_back(factors.unlearned);
  return errors;
}

SizePoint Extrapolation::at(Index points) const {
  const Vector errors = errors_at(points);
  double mean = 0;
  double squares = 0;
  for (const Guess& guess : guesses_) {
    const double change = log_of(guess.signal * errors[guess.power] + guess.noise * errors.back());
    mean += guess.weight * change;
    squares += guess.weight * square(change);
  }
  const double growth = static_cast<double>(points) / static_cast<double>(last_.points);
  const double variance =
      std::max(squares - square(mean), 0.0) + square(kFallDoubt * mean) +
      square(kDoublingDoubt * std::log2(growth)) +
      (square(sample_spread_) + square(kFewPointsDoubt) / static_cast<double>(last_.points)) *
          (1 - 1 / growth);
  return with_interval(points, std::sqrt(last_.error * std::exp(mean)), std::sqrt(variance) / 2);
}

}  // namespace tangentia
