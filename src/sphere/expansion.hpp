#pragma once

#include "sphere/profile.hpp"

namespace tangentia {

/// The variable in which a kernel is expanded. Its singularities are square roots, at t = 1 and
/// where the first layer's pre-activations have the correlation c = -1.
enum class Anchor {
  middle,    ///< t.
  parallel,  ///< z, with z² = 1 - t.
  opposite,  ///< z, with z² = 1 + c.
};

/// The first `count` coefficients of a ReLU kernel. Costs 3 · depth · count² operations.
Vector expand(const Profile& profile, Anchor anchor, Index count);

}  // namespace tangentia
