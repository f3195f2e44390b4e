#pragma once

#include "answer.hpp"
#include "options.hpp"
#include "tangentia/sphere.hpp"

namespace tangentia::cli {

/// `spectrum` for infinitely many points of a sphere.
Answer sphere_spectrum_answer(const Options& options);

/// With no more digits than its error allows, or as a bound.
std::string shown(const SphereEigenvalue& eigenvalue, int most_digits);
/// A count, in full while that is short.
std::string shown_count(Wide count);
/// An integer, a float, or null beyond the range of a double.
Json count_json(const std::optional<Wide>& count);
/// "never" for an exact zero, and otherwise why there is no count.
std::string shown_steps(const std::optional<Wide>& steps, const SphereEigenvalue& eigenvalue);

}  // namespace tangentia::cli
