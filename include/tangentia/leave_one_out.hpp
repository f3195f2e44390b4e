#pragma once

#include "tangentia/kernel.hpp"

namespace tangentia {

struct Regularization {
  double ridge = 0;
  double ridge_residual = 0;  ///< ‖left-out errors‖ / ‖y‖.
  Index steps = 0;            ///< At half the stable learning rate.
  double steps_residual = 0;
};

inline constexpr Index kLeftOutPoints = 4000;

/// The ridge, and the early stop, with the least leave-one-out error, each to within 26%. For up to
/// 1,000 points the ridge's error is exact, and the stop's is the usual (y - Sy) / (1 - Sᵢᵢ) of a
/// linear smoother. More points are left out within groups of up to 700 neighbours. Beyond
/// `most_points`, a sample's choice is carried over to all as the same shrinkage of G. A point may
/// count by its weight, and copies of a point and its target are left out together.
[[nodiscard]] Regularization choose_regularization(const Network& network, MatrixView x,
                                                   MatrixView y, const KernelOptions& options = {},
                                                   Index most_points = kLeftOutPoints,
                                                   const Execution& execution = {},
                                                   std::span<const double> weights = {});

}  // namespace tangentia
