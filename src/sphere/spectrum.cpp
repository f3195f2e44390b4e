#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "sphere/constants.hpp"
#include "sphere/profile.hpp"
#include "tangentia/power_law.hpp"

namespace tangentia {
namespace {

SphereSpectrum with_multiplicities(SphereSpectrum spectrum, Index dimension) {
  const std::vector<Wide> counts = multiplicities(dimension, std::ssize(spectrum) - 1);
  for (std::size_t k = 0; k < counts.size(); ++k) spectrum[k].multiplicity = counts[k];
  return spectrum;
}

SphereSpectrum eigenvalues_of(const Profile& profile, Index dimension, Index max_frequency) {
  // A larger leak brings further singularities too near for the series to ignore.
  constexpr double kMostLeak = 0.3;
  const simd::Dual& dual = profile.layer(0).dual;
  if (dual.form == simd::Dual::Form::relu) {
    if (profile.depth() == 1 && profile.product(0, simd::kOffset) == 0) {
      return closed_form_spectrum(profile, dimension, max_frequency);
    }
    if (profile.product(0, simd::kSignal) > 0 && dual.leak <= kMostLeak) {
      if (auto spectrum = series_spectrum(profile, dimension, max_frequency)) return *spectrum;
    }
  }
  const double roundings = 4 + expansion_error(dual.activation) / kEpsilon;
  SphereSpectrum spectrum = quadrature_spectrum(
      [&](auto latitudes) { return profile.at_latitudes(latitudes); }, dimension, max_frequency,
      roundings * static_cast<double>(profile.depth()));
  for (Index k = 0; profile.is_odd() && k <= max_frequency; k += 2) spectrum[k] = {};
  return spectrum;
}

}  // namespace

SphereSpectrum sphere_spectrum(const Network& network, const Sphere& sphere, Index max_frequency,
                               const KernelOptions& options) {
  check_sphere(sphere.dimension, max_frequency);
  require_positive(sphere.radius, "the radius");
  require(options.ridge == 0, "a ridge belongs to a Gram matrix, so it needs a number of samples");
  return with_multiplicities(
      eigenvalues_of(Profile(network, sphere, options), sphere.dimension, max_frequency),
      sphere.dimension);
}

SphereSpectrum sphere_spectrum(const std::function<double(double)>& kernel, Index dimension,
                               Index max_frequency) {
  check_sphere(dimension, max_frequency);
  const auto at_latitudes = [&](std::span<const double> latitudes) {
    Vector values;
    for (const double latitude : latitudes) {
      values.push_back(kernel(std::sin(latitude)));
      require(std::abs(values.back()) < 1e300, "the kernel is ", values.back(),
              " at t = ", std::sin(latitude));
    }
    return values;
  };
  return with_multiplicities(quadrature_spectrum(at_latitudes, dimension, max_frequency, 4),
                             dimension);
}

std::optional<double> decay_exponent(const SphereSpectrum& spectrum) {
  Vector log_frequencies;
  Vector log_values;
  Index last = 0;
  for (Index k = (std::ssize(spectrum) - 1) / 2 * 2; k > 0; k -= 2) {
    if (!(spectrum[k].value > spectrum[k].error * 1e3)) continue;
    last = std::max(last, k);
    if (5 * k < 4 * last && log_values.size() >= 2) break;
    log_frequencies.push_back(std::log10(k));
    log_values.push_back(-spectrum[k].value.log10());
  }
  const std::optional<Line> line = fit_line(log_frequencies, log_values);
  return line ? std::optional(line->slope) : std::nullopt;
}

Wide sphere_area(Index dimension) {
  check_sphere(dimension, 0);
  const long double half = static_cast<long double>(dimension) / 2;
  return Wide::exp(half * std::log(std::numbers::pi_v<long double>) - std::lgamma(half)) * 2;
}

std::optional<Wide> steps_to_shrink(Wide eigenvalue, double rate, double factor) {
  require_positive(rate, "the learning rate");
  require_positive(factor, "the tolerance");
  if (factor >= 1) return 0;
  const Wide scaled = eigenvalue * rate;
  if (scaled <= 0 || scaled >= 2) return std::nullopt;
  if (scaled < 1e-20) return Wide(-std::log(factor)) / scaled;
  const double loss = std::min(scaled.to_double(), 2 - scaled.to_double());
  return std::max(1.0, std::ceil(std::log(factor) / std::log1p(-loss)));
}

}  // namespace tangentia
