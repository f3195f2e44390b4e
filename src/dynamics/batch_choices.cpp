#include "dynamics/batch_choices.hpp"

#include <ranges>
#include <set>

#include "core/numbers.hpp"
#include "dynamics/decay.hpp"
#include "dynamics/noise_energy.hpp"

namespace tangentia {
namespace {

// The noise is followed for this many times the steps of the mean, at most.
constexpr Index kPatience = 8;

// `options` has the rate, and nothing that plain descent lacks.
std::optional<double> noisy_steps(const NoiseSpectrum& spectrum, const QuadratureRule& measure,
                                  const Batches& batches, const ForecastOptions& options) {
  const double rate = options.learning_rate.value_or(0);
  const auto points = static_cast<double>(batches.points());
  const Dynamics dynamics{rate * shuffling_gain(spectrum, batches, rate, options.momentum) *
                              batches.mean_weight() / points,
                          options.momentum};
  const Decay whole(measure, dynamics);
  const std::optional<Index> steps = whole.first_step_below(options.tolerance);
  if (!steps || batches.is_full()) return steps;
  const Decay top(nodes_above(measure, spectrum.top * points / kBandFactor), dynamics);
  MeanPath mean;
  for (const Index step : log_spaced_steps(std::min(kPatience * (*steps + 1), kMaxSteps))) {
    mean.points.push_back({step, whole.at(step)});
    mean.top_energy.push_back(square(top.at(step)));
  }
  const Vector noise = noise_energy(spectrum, batches, mean, options, 1);
  for (auto&& [point, energy] : std::views::zip(mean.points, noise)) add_noise(point, energy);
  return step_below(mean.points, options.tolerance, options);
}

}  // namespace

std::vector<BatchChoice> batch_choices(const NoiseSpectrum& spectrum, const QuadratureRule& measure,
                                       MatrixView y, const ForecastOptions& options) {
  std::set<Index> sizes{y.rows(), std::min(options.batch_size, y.rows())};
  for (Index size = 1; size < y.rows(); size *= 2) sizes.insert(size);
  const QuadratureRule bands = in_bands(measure, kBandFactor);
  std::vector<BatchChoice> choices;
  for (const Index size : sizes) {
    const Batches batches(y, size, options.loss);
    const double limit = stable_limit(spectrum, batches, options.momentum, 0);
    BatchChoice best{size, 0, kMaxSteps};
    // The steps fall with the rate, until the noise or the swing takes over.
    for (const double share : {0.9, 0.7, 0.55, 0.4, 0.3, 0.2, 0.1}) {
      const ForecastOptions plain{.learning_rate = share * limit,
                                  .tolerance = options.tolerance,
                                  .momentum = options.momentum};
      const std::optional<double> steps = noisy_steps(spectrum, bands, batches, plain);
      if (!steps) continue;
      if (*steps >= static_cast<double>(best.steps)) break;
      best = {size, share * limit, static_cast<Index>(std::ceil(*steps)),
              std::ceil(*steps) / static_cast<double>(batches.count())};
    }
    if (best.learning_rate > 0) choices.push_back(best);
  }
  return choices;
}

}  // namespace tangentia
