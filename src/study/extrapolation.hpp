#pragma once

#include "dynamics/eigenlearning.hpp"
#include "tangentia/learning_curve.hpp"

namespace tangentia {

/// The mean square test error of fits to random subsets, relative to the target's.
struct Measured {
  Index points = 0;
  double error = 0;
  double spread = 0;  ///< Of the logarithm of one subset's error.
  Index subsets = 1;
};

/// Eigenvalues that fall as a power of their rank, as those of this Gram matrix do near its middle.
/// If most of its own are zero, as where few inputs repeat often, the others are all that there
/// are.
Population population_like(Vector gram_eigenvalues);

/// Continues a measured curve by the theory's, for a target whose energies fall as a power of their
/// rank, with noise. It averages over the power and the noise, by how well each fits.
class Extrapolation {
 public:
  /// `measured` rises in size. A point has so many rows of the Gram matrix.
  Extrapolation(Population population, Restraint restraint, Index rows_per_point,
                std::span<const Measured> measured);

  [[nodiscard]] SizePoint at(Index points) const;

 private:
  struct Guess {
    Index power;  ///< Its row of `energies_`.
    double signal;
    double noise;
    double weight = 0;
  };

  /// One for each power, and then that of the noise.
  [[nodiscard]] Vector errors_at(Index points) const;

  Population population_;
  Restraint restraint_;
  Index rows_per_point_;
  Matrix energies_;
  std::vector<Guess> guesses_;
  Measured last_;
  double sample_spread_ = 0;
};

}  // namespace tangentia
