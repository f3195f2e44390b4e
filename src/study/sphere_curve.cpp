#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "core/numbers.hpp"
#include "core/require.hpp"
#include "dynamics/eigenlearning.hpp"
#include "study/size_curve.hpp"
#include "study/sphere_fits.hpp"

namespace tangentia {
namespace {

// The spectrum lists this many harmonics for each point, and the rest act as a ridge.
constexpr double kSpareHarmonics = 20;
constexpr double kMostHarmonics = 1e15;
constexpr Index kLeastFrequencies = 64;
constexpr Index kGoalFrequencies = 16'384;
constexpr Index kGoalPoints = 1'000'000'000;
// Eigenvalues within about this share of each other count as one.
constexpr double kBinWidth = 0.02;

class SphereTheory {
 public:
  SphereTheory(const Network& network, KernelOptions kernel, const Sphere& sphere,
               const FrequencySplit& target, double points, Index most_frequencies)
      : target_(target) {
    kernel.ridge = 0;
    SphereSpectrum spectrum;
    for (Index last = std::max(kLeastFrequencies, std::ssize(target.shares));; last *= 4) {
      spectrum = sphere_spectrum(network, sphere, std::min(last, kMaxFrequency), kernel);
      list(spectrum);
      if (horizon_ >= points || last >= most_frequencies) break;
    }
    Matrix point(1, std::max(sphere.inputs, sphere.dimension));
    point(0, 0) = sphere.radius;
    const Vector& values = population_.eigenvalues;
    const double listed =
        std::inner_product(values.begin(), values.end(), population_.counts.begin(), 0.0);
    population_.rest_trace = std::max(gram_matrix(network, point, kernel)(0, 0) - listed, 0.0);
  }

  [[nodiscard]] const Population& population() const { return population_; }
  [[nodiscard]] Index horizon() const {
    return std::llround(std::min<double>(horizon_, kGoalPoints));
  }

  [[nodiscard]] double factor_of(const ErrorFactors& factors, Index frequency) const {
    const auto bin = bins_.find(frequency);
    return bin != bins_.end() ? factors.modes[bin->second] : factors.unlearned;
  }

  /// The mean square error, relative to the target's.
  [[nodiscard]] double error(const ErrorFactors& factors) const {
    double sum = target_.rest * factors.unlearned;
    for (const auto [k, share] : std::views::enumerate(target_.shares))
      sum += share * factor_of(factors, k);
    return sum;
  }

 private:
  void list(const SphereSpectrum& spectrum) {
    population_ = {};
    bins_.clear();
    std::map<Index, Index> places;
    double harmonics = 0;
    Index last_learned = 0;
    for (const auto [k, one] : std::views::enumerate(spectrum)) {
      const double count = one.multiplicity.to_double();
      if (count > kMostHarmonics) {
        harmonics = HUGE_VAL;
        break;
      }
      const double value = one.is_resolved() ? one.value.to_double() : 0;
      if (value <= 0) continue;
      const auto [place, is_new] =
          places.emplace(std::llround(std::log(value) / kBinWidth), std::ssize(population_.counts));
      if (is_new) {
        population_.eigenvalues.push_back(0);
        population_.counts.push_back(0);
      }
      double& mean = population_.eigenvalues[place->second];
      mean += (value - mean) * count / (population_.counts[place->second] += count);
      if (k < std::ssize(target_.shares)) bins_[k] = place->second;
      harmonics += count;
      last_learned = k;
    }
    // A smooth kernel's eigenvalues end in its rounding.
    horizon_ = 2 * last_learned < std::ssize(spectrum) ? HUGE_VAL : harmonics / kSpareHarmonics;
  }

  const FrequencySplit& target_;
  Population population_;
  std::map<Index, Index> bins_;
  double horizon_ = 0;
};

}  // namespace

LearningCurve learning_curve(const Network& network, const KernelOptions& kernel,
                             const Sphere& sphere, const SphereFunction& target, double noise,
                             const LearningCurveOptions& options, const Execution& execution) {
  check_curve_options(options);
  require_non_negative(kernel.ridge, "the ridge");
  require_non_negative(noise, "the label noise");
  require(network.start == Start::zero, "a whole sphere needs a network that starts at zero");
  const FrequencySplit split = split_function(target, sphere.dimension);
  require(split.energy > 0, "the target is zero everywhere");
  LearningCurveOptions sized = options;
  if (sized.sizes.empty()) sized.sizes = {10, 30, 100, 300, 1000, 3000};
  const Index largest = std::ranges::max(sized.sizes);
  const bool is_near = static_cast<double>(largest) * kSpareHarmonics < kGoalFrequencies;
  const SphereTheory theory(network, kernel, sphere, split, is_near ? kGoalPoints : largest,
                            is_near ? kGoalFrequencies : kMaxFrequency);
  require(largest <= theory.horizon(), "on this sphere the sizes may be at most ",
          theory.horizon());

  const double top = std::ranges::max(theory.population().eigenvalues);
  const double weight = loss_weight(sized.loss, 1, split.outputs);
  const double pull = sized.learning_rate ? *sized.learning_rate * weight : 1 / top;
  require(pull * top < 2, "the learning rate is unstable; it must be below ", 2 / top / weight);
  const Restraint restraint{kernel.ridge, sized.steps.transform([&](Index steps) {
                              return pull * static_cast<double>(steps);
                            })};
  const auto factors_at = [&](Index size) {
    return error_factors(theory.population(), static_cast<double>(size), restraint);
  };
  const double noise_share = square(noise) * static_cast<double>(split.outputs) / split.energy;
  const auto expected = [&](Index size) {
    const ErrorFactors factors = factors_at(size);
    return std::sqrt(theory.error(factors) + noise_share * std::max(factors.unlearned - 1, 0.0));
  };
  const PredictOptions fit{
      .steps = sized.steps,
      .learning_rate = sized.steps ? std::optional(pull / weight) : std::nullopt,
      .loss = sized.loss,
      .kernel = kernel};
  SphereFits fits({network, sphere, target, split.energy, noise, fit}, expected, execution);
  LearningCurve curve =
      read_sizes([&](Index size) { return fits.at(size); }, 1, theory.horizon(), sized);

  constexpr double kLeastShare = 1e-4;
  constexpr Index kMostListed = 30;
  const std::vector<Wide> harmonics = multiplicities(sphere.dimension, std::ssize(split.shares));
  for (const auto [k, share] : std::views::enumerate(split.shares)) {
    if (share < kLeastShare || std::ssize(curve.frequencies) == kMostListed) continue;
    const auto alone = [&](Index size) { return std::sqrt(theory.factor_of(factors_at(size), k)); };
    curve.frequencies.push_back(
        {k, share, harmonics[k].to_double(),
         first_size_below(alone, 1, theory.horizon(), component_tolerance(sized.goal))});
  }
  return curve;
}

}  // namespace tangentia
