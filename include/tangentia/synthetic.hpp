#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "tangentia/matrix.hpp"

// Points and targets for experiments. Each result depends on its arguments alone.

namespace tangentia {

/// Independent points, uniform on the unit sphere in R^dimension. A longer sample of the same seed
/// begins with a shorter one.
[[nodiscard]] Matrix sphere_points(Index dimension, Index count, std::uint64_t seed);

/// The same, drawn in proportion to a density, which takes points as rows and gives one column.
[[nodiscard]] Matrix sphere_points(Index dimension, Index count, std::uint64_t seed,
                                   const std::function<Matrix(MatrixView)>& density);

/// The points of the unit circle at the angles 2πi / count.
[[nodiscard]] Matrix circle_grid(Index count);

/// Angles in radians, with first < last ≤ first + 2π.
struct Arc {
  double first = 0;
  double last = 0;
};

/// Independent points, uniform on arcs of the unit circle.
[[nodiscard]] Matrix arc_points(std::span<const Arc> arcs, Index count, std::uint64_t seed);

/// Even points on each arc, its ends included. The arcs share `count` by their lengths.
[[nodiscard]] Matrix arc_grid(std::span<const Arc> arcs, Index count);

/// The points in a uniformly random subspace of R^dimension, with all distances kept.
[[nodiscard]] Matrix rotate_into(MatrixView x, Index dimension, std::uint64_t seed);

/// Evaluates on `x` the polynomial that has a standard normal coefficient for every monomial up to
/// `degree`. The polynomial depends on the seed and the dimension, not on the points.
[[nodiscard]] Matrix random_polynomial(MatrixView x, Index degree, std::uint64_t seed);

/// Adds independent normal noise.
void add_noise(View<double> y, double std, std::uint64_t seed);

/// Gives a random `share` of the one-hot rows a uniformly drawn class, which may be their own.
void redraw_classes(View<double> y, double share, std::uint64_t seed);

struct Split {
  std::vector<Index> training;
  std::vector<Index> test;
};

/// The share that is held out where an answer needs test points and none are given.
inline constexpr double kDefaultHoldout = 0.2;

/// Holds out a random `share` of `count` rows. Both parts are in rising order, and neither is
/// empty.
[[nodiscard]] Split hold_out(Index count, double share, std::uint64_t seed);

}  // namespace tangentia
