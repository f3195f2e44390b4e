#pragma once

#include <optional>

#include "tangentia/matrix.hpp"

// The mean test error of a kernel's fit, from the spectrum of its operator (Simon et al., 2021).

namespace tangentia {

struct Population {
  Vector eigenvalues;
  Vector counts;
  double rest_trace = 0;  ///< Of the eigenvalues that are too small to list. They act as a ridge.
};

struct Restraint {
  double ridge = 0;
  /// Training leaves exp(-time · λ) of a direction with the eigenvalue λ in G / n.
  std::optional<double> time{};
};

/// The test error is the sum of the target's energies, each times its factor.
struct ErrorFactors {
  Vector modes;
  double unlearned = 0;  ///< For noise, and for what lies beyond the listed eigenvalues.
};

/// The κ of n = Σ λ / (λ + κ) + ridge / κ. Directions with λ ≫ κ are learned.
double learning_threshold(const Population& population, double points, double ridge);

ErrorFactors error_factors(const Population& population, double points, const Restraint& restraint);

}  // namespace tangentia
