#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "tangentia/forecast.hpp"
#include "tangentia/harmonics.hpp"

// On uniform spherical data a kernel's eigenfunctions are the harmonics. Frequency k has the
// eigenvalue λ_k = E[K(t) P_k(t)], N_k times, and the spectrum of G / n tends to these.

namespace tangentia {

struct Sphere {
  Index dimension = 2;  ///< Ambient: 2 is the circle.
  double radius = 1;
  Index inputs = 0;  ///< Of the network, if the sphere is turned into a higher dimension.
};

struct SphereEigenvalue {
  Wide value;
  Wide error;  ///< An estimated bound. Only an exact zero has none.
  Wide multiplicity;

  /// If not, all that is known is that the size is below |value| + error.
  [[nodiscard]] bool is_resolved() const { return error * 4 <= value.abs(); }
};

/// One entry for each frequency from 0 on.
using SphereSpectrum = std::vector<SphereEigenvalue>;

/// Whether the kernel depends on x·x' alone.
[[nodiscard]] bool has_sphere_spectrum(const Network& network, const KernelOptions& options);

/// For the ReLUs, from closed forms or series, to about 1e-12 of each value however small it is.
/// For other activations, and beyond some 40 layers, by quadrature as below. The ridge must be 0.
[[nodiscard]] SphereSpectrum sphere_spectrum(const Network& network, const Sphere& sphere,
                                             Index max_frequency,
                                             const KernelOptions& options = {});

/// Of any function of t = x·x', by adaptive quadrature, up to frequency 30,000. Cancellation leaves
/// an error near 1e-15 ‖K‖ / √N_k, so small values are not resolved.
[[nodiscard]] SphereSpectrum sphere_spectrum(const std::function<double(double)>& kernel,
                                             Index dimension, Index max_frequency);

/// The p in λ_k ∝ k^-p: the slope over the last fifth of the resolved even frequencies. It nears D
/// for a ReLU kernel, but only once k ≫ D².
[[nodiscard]] std::optional<double> decay_exponent(const SphereSpectrum& spectrum);

/// The area of the unit sphere. Basri et al.'s convolution eigenvalues are λ_k times this.
[[nodiscard]] Wide sphere_area(Index dimension);

/// The first s with |1 - rate · eigenvalue|^s ≤ factor, if there is one.
[[nodiscard]] std::optional<Wide> steps_to_shrink(Wide eigenvalue, double rate, double factor);

/// The forecast for infinitely many uniform points, from the eigenvalues alone. It needs
/// `Start::zero` and a mean loss. The target's `rest` limits how far it is resolved.
[[nodiscard]] Forecast forecast(const Network& network, const Sphere& sphere,
                                const FrequencySplit& target, const ForecastOptions& options = {});

struct FrequencyForecast {
  Index frequency = 0;
  double share = 0;
  double share_error = 0;
  SphereEigenvalue eigenvalue;
  /// Until this component falls to the tolerance times its own initial size, or 0.05 times that if
  /// the tolerance is 0. None if it never does, or if the eigenvalue is not resolved.
  std::optional<Wide> steps;
  /// There are fewer than two points for each harmonic up to this frequency, so on these points it
  /// mixes with others and its steps do not hold.
  bool undersampled = false;
};

/// One entry for each of the target's shares, and on to `min_frequency` if its rest is 0. `samples`
/// is the number of points, if it is finite. `options.learning_rate` must be given.
[[nodiscard]] std::vector<FrequencyForecast> forecast_frequencies(
    const Network& network, const Sphere& sphere, const FrequencySplit& target,
    std::optional<Index> samples, const ForecastOptions& options, Index min_frequency = 0);

}  // namespace tangentia
