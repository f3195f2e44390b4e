#include "dynamics/batch_noise.hpp"

#include <cmath>
#include <ranges>

#include "core/numbers.hpp"

namespace tangentia {
namespace {

// These three were fitted to the limits of 220 simulated settings on eleven kernels. An outlier can
// be visited again after this share of an epoch; the lesser of the two noises counts by this share;
// and the mean gradient and the noise add up in this power.
constexpr double kSoonestReturn = 1.0 / 6;
constexpr double kLesserNoise = 0.25;
constexpr double kLimitPower = 1.25;
// Of the directions, at most this share counts as learned within an epoch.
constexpr double kMostLearned = 0.6;

// The part of an outlier's K(x,x) that other points do not undo before it is visited again: its
// posterior variance given them, under the ridge that stands for that time.
double own_length(const QuadratureRule& outlier, double ridge) {
  double leverage = 0;
  for (const auto [node, weight] : std::views::zip(outlier.nodes, outlier.weights))
    leverage += weight * node / (node + ridge);
  return ridge * leverage / std::max(1 - leverage, kEpsilon);
}

}  // namespace

QuadratureRule in_bands(const QuadratureRule& rule, double factor) {
  auto pairs = std::views::zip(rule.nodes, rule.weights) |
               std::ranges::to<std::vector<std::pair<double, double>>>();
  std::ranges::sort(pairs, std::greater{});
  QuadratureRule bands;
  double edge = HUGE_VAL;
  for (const auto [unrounded, weight] : pairs) {
    const double node = std::max(unrounded, 0.0);
    if (weight <= 0) continue;
    if (node < edge) {
      edge = node / factor;
      bands.nodes.push_back(node);
      bands.weights.push_back(0);
    }
    bands.weights.back() += weight;
    bands.nodes.back() += (node - bands.nodes.back()) * weight / bands.weights.back();
  }
  return bands;
}

double stable_limit(const NoiseSpectrum& spectrum, const Batches& batches, double momentum,
                    double weight_decay) {
  const double weight = batches.weight(batches.size());
  const auto points = static_cast<double>(batches.points());
  const auto count = static_cast<double>(batches.count());
  const double inverse = std::max(batches.inverse_size() - 1 / points, 0.0);
  const double mean = (spectrum.top * (1 - inverse) + weight_decay / weight) / (1 + momentum);
  const auto limit_for = [&](double own) {
    const auto [lesser, greater] =
        std::minmax({spectrum.weighted_length * inverse, own * (count - 1) / points});
    const double noise = (greater + kLesserNoise * lesser) / (1 - momentum);
    const double larger = std::max(mean, noise);
    const double sum = std::pow(mean / larger, kLimitPower) + std::pow(noise / larger, kLimitPower);
    return 2 / (weight * larger * std::pow(sum, 1 / kLimitPower));
  };
  // A higher rate undoes more, so each round gives a higher limit that is still safe.
  double limit = limit_for(spectrum.longest);
  for (int round = 0; round < 3; ++round) {
    const double ridge = (1 - momentum) * points / (kSoonestReturn * limit * weight * count);
    double own = 0;
    for (const QuadratureRule& outlier : spectrum.outliers)
      own = std::max(own, own_length(outlier, ridge));
    limit = limit_for(std::min(own, spectrum.longest));
  }
  return limit;
}

double shuffling_gain(const NoiseSpectrum& spectrum, const Batches& batches, double rate,
                      double momentum) {
  const auto points = static_cast<double>(batches.points());
  const double steps = static_cast<double>(batches.count()) - 1 / (1 - momentum);
  const double reach = rate * batches.mean_weight() * steps / (points * (1 - momentum));
  double gain = 1;
  for (int round = 0; round < 8 && reach > 0; ++round) {
    double learned = 0;
    for (const auto [node, weight] :
         std::views::zip(spectrum.bands.nodes, spectrum.bands.weights)) {
      const double exponent = gain * reach * node;
      if (exponent > 0) learned += weight * (1 + std::expm1(-exponent) / exponent);
    }
    gain = 1 / (1 - std::min(learned / points, kMostLearned));
  }
  return gain;
}

}  // namespace tangentia
