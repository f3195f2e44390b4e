#include "study/sphere_fits.hpp"

#include <bit>

#include "analysis/generalization.hpp"
#include "backend/cpu/padded.hpp"
#include "backend/cpu/parallel.hpp"
#include "core/require.hpp"
#include "study/size_curve.hpp"
#include "tangentia/synthetic.hpp"

namespace tangentia {
namespace {

// From this dimension on, the theory alone has been within 5%.
constexpr Index kTheoryDimension = 10;
constexpr double kTheoryDoubt = 0.025;
constexpr Index kLargestFit = 1024;
// The fits of one size have this many training points in all.
constexpr Index kFittedPoints = 40'000;
constexpr Index kMostDraws = 1000;
constexpr Index kLeastTestPoints = 64;
// Over so many doublings past the largest fit, its correction becomes uncertain by its own size.
constexpr double kFadingDoublings = 6;

}  // namespace

SphereFits::Correction SphereFits::measured(Index size) {
  if (const auto found = known_.find(size); found != known_.end()) return found->second;
  const Sphere& sphere = problem_.sphere;
  const Index draws = std::min(kFittedPoints / size, kMostDraws);
  const Index tested = std::max(size, kLeastTestPoints);
  // A seed that users are unlikely to draw their own points from.
  const auto seed = ~static_cast<std::uint64_t>(size);
  const Matrix points = sphere_points(sphere.dimension, draws * (size + tested), seed);
  const Matrix clean = problem_.target(points);
  require_labels(clean, points.rows());
  Matrix noisy = clean;
  add_noise(noisy.view(), problem_.noise, seed);
  Matrix x(points.rows(), std::max(sphere.inputs, sphere.dimension));
  convert(points.view(), x.view());
  scale(x.values(), sphere.radius);

  Vector errors(draws);
  parallel_stage("direct fits", draws, execution_, [&](Index draw, int /*worker*/) {
    const Index first = draw * (size + tested);
    const MatrixView own = x.view().slice(first, size);
    PredictOptions options = problem_.fit;
    if (options.learning_rate) {
      options.learning_rate =
          rate_for_few(*network_system(problem_.network, own, options.kernel),
                       *options.learning_rate, loss_weight(options.loss, 1, clean.cols()));
    }
    const Matrix outputs =
        outputs_from(problem_.network, own,
                     fit(problem_.network, own, noisy.view().slice(first, size), options, {1}),
                     x.view().slice(first + size, tested), options.kernel, {1});
    errors[draw] = square(distance(outputs, clean.view().slice(first + size, tested))) /
                   static_cast<double>(tested) / problem_.energy;
  });
  const double mean = centre(errors) + square(kEpsilon);
  return known_[size] = {std::log(std::sqrt(mean) / (theory_(size) + kEpsilon)),
                         norm(errors) / static_cast<double>(draws) / mean / 2};
}

SizePoint SphereFits::at(Index size) {
  Correction own;
  if (problem_.sphere.dimension < kTheoryDimension) {
    const auto below = static_cast<Index>(std::bit_floor<std::size_t>(std::min(size, kLargestFit)));
    const double doublings = std::log2(static_cast<double>(size) / static_cast<double>(below));
    own = measured(below);
    if (size > kLargestFit) {
      own.error = std::hypot(own.error, own.shift * std::min(doublings / kFadingDoublings, 1.0));
    } else if (size > below) {
      const Correction above = measured(2 * below);
      own = {std::lerp(own.shift, above.shift, doublings),
             std::lerp(own.error, above.error, doublings)};
    }
  }
  return with_interval(size, theory_(size) * std::exp(own.shift),
                       std::hypot(own.error, kTheoryDoubt));
}

}  // namespace tangentia
