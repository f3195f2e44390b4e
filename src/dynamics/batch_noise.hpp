#pragma once

#include "dynamics/batches.hpp"
#include "tangentia/measure.hpp"

// docs/optimizers.md derives these.

namespace tangentia {

/// Eigenvalues within this factor of each other count as one in the noise.
inline constexpr double kBandFactor = 1.2;

/// What the noise of mini-batches depends on, beside the residual.
struct NoiseSpectrum {
  /// The eigenvalues of G in bands, largest first, with how many each holds for one output.
  QuadratureRule bands;
  std::vector<QuadratureRule> outliers;  ///< The spectral measures of the longest points.
  double top = 0;                        ///< Of G / n.
  double longest = 0;                    ///< The largest K(x,x).
  double weighted_length = 0;            ///< The mean of K(x,x), weighted by itself.
};

/// Joins nodes within `factor` of each other, and sorts them from the largest down.
QuadratureRule in_bands(const QuadratureRule& rule, double factor);

/// About the learning rate from which runs on these batches diverge, and rather less.
double stable_limit(const NoiseSpectrum& spectrum, const Batches& batches, double momentum,
                    double weight_decay);

/// A point that an epoch has not yet visited keeps more of its residual than the others, so
/// shuffled epochs learn this many times as fast as the full batch at the same rate.
double shuffling_gain(const NoiseSpectrum& spectrum, const Batches& batches, double rate,
                      double momentum);

}  // namespace tangentia
