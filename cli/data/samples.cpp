#include "data/samples.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <set>

#include "core/words.hpp"
#include "io/formula.hpp"
#include "io/text.hpp"

namespace tangentia::cli {
namespace {

constexpr Index kDefaultSamples = 1001;
// A target this much smaller on the grid than beside it is the rounding of a zero, as of sin kθ.
constexpr double kVanishing = 1e-11;

// The training points, then the test points.
Matrix draw_points(const SphereFlags& flags, Index count, std::uint64_t seed) {
  const Index dimension = flags.dimension.value_or(2);
  if (!flags.density.empty()) {
    if (flags.grid || !flags.arcs.empty()) refuse("--density cannot go with --grid or --arcs");
    const auto density = [&](MatrixView x) { return io::evaluate_on_sphere(flags.density, x); };
    Matrix x = about("--density", [&] { return sphere_points(dimension, count, seed, density); });
    if (flags.test_samples == 0) return x;
    return stacked(x, dimension == 2 ? circle_grid(flags.test_samples)
                                     : sphere_points(dimension, flags.test_samples, seed));
  }
  if (dimension != 2) {
    if (flags.grid || !flags.arcs.empty()) refuse("--grid and --arcs need --sphere 2");
    return sphere_points(dimension, count + flags.test_samples, seed);
  }
  Matrix x;
  if (flags.arcs.empty()) {
    x = flags.grid ? circle_grid(count) : sphere_points(2, count, seed);
  } else {
    x = flags.grid ? arc_grid(flags.arcs, count) : arc_points(flags.arcs, count, seed);
  }
  return flags.test_samples > 0 ? stacked(x, circle_grid(flags.test_samples)) : x;
}

Matrix draw_target(const SphereFlags& flags, const Matrix& x, Index training,
                   std::optional<Index> frequency, std::uint64_t seed) {
  const SphereFunction function = target_function(flags, seed, frequency);
  Matrix y = function(x);
  const double largest = largest_size(y.values().first(training * y.cols()));
  if (flags.polynomial) {
    for (double& value : y.values()) value /= largest;
  }
  if (flags.grid && !flags.polynomial &&
      largest < kVanishing * largest_size(function(sphere_points(2, 16, 0)).values())) {
    refuse("the target vanishes at every point of this grid; change --samples");
  }
  return y;
}

}  // namespace

SphereFunction target_function(const SphereFlags& flags, std::uint64_t seed,
                               std::optional<Index> frequency) {
  if (flags.target.empty() == !flags.polynomial) {
    refuse("--sphere needs either --target, such as 'sin(4*theta)', or --polynomial");
  }
  return [&flags, seed, frequency](MatrixView x) {
    return flags.polynomial ? random_polynomial(x, *flags.polynomial, seed)
                            : io::evaluate_on_sphere(flags.target, x, frequency);
  };
}

void draw_samples(const DataFlags& flags, bool needs_target, std::optional<Index> frequency,
                  std::uint64_t seed, Data& data) {
  const SphereFlags& sphere = flags.sphere;
  const Index count = sphere.samples.value_or(kDefaultSamples);
  if (count == kInfinitelyMany) refuse("this needs real points; give --samples a number");
  if (count < 1) refuse("--samples must be at least 1");
  Matrix x = draw_points(sphere, count, seed);
  Matrix y = needs_target ? draw_target(sphere, x, count, frequency, seed) : Matrix(x.rows(), 0);
  if (needs_target && flags.read.classes) {
    if (y.cols() > 1) refuse("--classes needs a target with one output");
    std::set<double> values(y.data(), y.data() + y.size());
    y = io::one_hot(y.values());
    for (const double value : values) data.classes.push_back(io::number_text(value));
  }
  if (sphere.rotate || flags.scale) data.on_sphere = Matrix(x.view().slice(0, count));
  if (sphere.rotate) x = rotate_into(x, *sphere.rotate, seed);
  data.x = Matrix(x.view().slice(0, count));
  data.y = Matrix(y.view().slice(0, count));
  data.test_x = Matrix(x.view().slice(count, sphere.test_samples));
  data.test_y = Matrix(y.view().slice(count, sphere.test_samples));
}

std::string describe_samples(const SphereFlags& flags) {
  const Index dimension = flags.dimension.value_or(2);
  std::string text = std::format(
      "{} {} points on {}{}",
      flags.samples == kInfinitelyMany ? "infinitely many"
                                       : with_commas(flags.samples.value_or(kDefaultSamples)),
      flags.grid ? "even" : "random", flags.arcs.empty() ? "" : "arcs of ",
      dimension == 2 ? "the circle" : std::format("the sphere in R^{}", dimension));
  if (!flags.density.empty()) text += ", with the density " + flags.density;
  if (flags.rotate) text += std::format(", turned into R^{}", *flags.rotate);
  if (flags.polynomial) {
    text += std::format("; the target is a random polynomial of degree {}", *flags.polynomial);
  }
  return text + (flags.target.empty() ? "." : "; the target is " + flags.target + ".");
}

}  // namespace tangentia::cli
