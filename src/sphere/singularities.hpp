#pragma once

#include "sphere/profile.hpp"

namespace tangentia {

/// The eigenvalues of a ReLU kernel at high frequencies, which its two singularities decide: an
/// asymptotic series in k, uniformly in the dimension.
class Singularities {
 public:
  explicit Singularities(const Profile& profile);

  /// λ_k as a multiple of the eigenvalue of √(1 - t).
  struct Sum {
    double value = 0;
    double size = 0;  ///< The sum of the terms' sizes.
    double tail = 0;  ///< That of the last two.
  };
  /// For each k from `first` ≥ 32 to `last`.
  [[nodiscard]] std::vector<Sum> sums(Index dimension, Index first, Index last) const;

 private:
  Vector parallel_;
  Vector opposite_;
  double offset_;  ///< β: a random first bias moves the second singularity to t = -1 - 2β.
};

}  // namespace tangentia
