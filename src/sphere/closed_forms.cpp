#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "sphere/constants.hpp"
#include "sphere/profile.hpp"

namespace tangentia {

SphereSpectrum closed_form_spectrum(const Profile& profile, Index dimension, Index max_frequency) {
  const auto d = static_cast<double>(dimension);
  // The eigenvalues of κ0 and κ1. Each is zero at every other frequency.
  std::vector<Wide> step(max_frequency + 4);
  std::vector<Wide> ramp(step.size());
  step[0] = 0.5;
  step[1] = 1 / (2 * std::numbers::pi * square(gamma_ratio(d / 2)));
  ramp[0] = step[1] * d;
  ramp[1] = 0.5 / d;
  for (Index k = 0; k <= max_frequency; k += 2) {
    const auto even = static_cast<double>(k);
    step[k + 3] = step[k + 1] * square((even + 1) / (even + 1 + d));
    ramp[k + 2] = ramp[k] * square((even - 1) / (even + 1 + d));
  }

  // A leak mixes a linear function into the ramp, and a constant into the step.
  const double leak = profile.layer(0).dual.leak;
  for (Index k = 0; k < std::ssize(step); ++k) {
    const double kinked = simd::kinked_share(leak);
    step[k] = step[k] * square(1 - leak) + (k == 0 ? 2 * leak : 0);
    ramp[k] = ramp[k] * kinked + (k == 1 ? (1 - kinked) / d : 0);
  }

  const double first_layer = profile.layer(1).carried * profile.product(0, simd::kSlope);
  SphereSpectrum spectrum(max_frequency + 1);
  for (Index k = 0; k <= max_frequency; ++k) {
    const auto degree = static_cast<double>(k);
    // Multiplying a kernel by t averages neighbouring eigenvalues.
    const Wide t_step =
        k == 0 ? step[1]
               : (step[k - 1] * degree + step[k + 1] * (degree + d - 2)) / (2 * degree + d - 2);
    const Wide sum =
        (t_step * profile.product(0, simd::kReach) + step[k] * profile.layer(0).bias_gain) *
            first_layer +
        ramp[k] * profile.product(1, simd::kReach) + (k == 0 ? profile.layer(1).bias_gain : 0);
    spectrum[k].value = sum * profile.product(1, simd::kSlope);
    spectrum[k].error = spectrum[k].value * (kEpsilon * (16 + 4 * std::sqrt(degree)));
  }
  return spectrum;
}

}  // namespace tangentia
