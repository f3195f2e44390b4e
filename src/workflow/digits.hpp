#pragma once

#include "tangentia/sphere.hpp"
#include "workflow/value.hpp"

namespace tangentia::workflow {

/// Rounded to the digits that its error leaves.
struct Backed {
  Wide::Decimal number;
  int digits;
};
Backed backed(Wide value, Wide error, int most_digits);

/// With no more digits than its error allows, or as a bound.
std::string shown(const SphereEigenvalue& eigenvalue, int most_digits);
/// A count, in full while that is short.
std::string shown_count(Wide count);
/// "never" for an exact zero, and otherwise why there is no count.
std::string shown_steps(const std::optional<Wide>& steps, const SphereEigenvalue& eigenvalue);
/// Infinite for never, and NaN if the eigenvalue is not resolved.
Count steps_count(const std::optional<Wide>& steps, const SphereEigenvalue& eigenvalue);

}  // namespace tangentia::workflow
