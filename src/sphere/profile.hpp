#pragma once

#include <span>
#include <vector>

#include "backend/simd/kernel_map.hpp"
#include "kernel/limit/recursion.hpp"
#include "tangentia/sphere.hpp"

namespace tangentia {

/// A network's kernel between points of one length, where it is a function of their cosine alone.
class Profile {
 public:
  Profile(const Network& network, const Sphere& sphere, const KernelOptions& options);

  [[nodiscard]] Index depth() const { return std::ssize(layers_) - 1; }
  [[nodiscard]] const KernelLayer& layer(Index l) const { return layers_[l]; }
  /// The product of a field over two points.
  [[nodiscard]] double product(Index l, simd::Field field) const {
    return fields_[l * simd::kFields + field] * fields_[l * simd::kFields + field];
  }

  /// K(-t) = -K(t), so that every even frequency has the eigenvalue 0.
  [[nodiscard]] bool is_odd() const;

  /// A latitude is π/2 - θ, so its sine is t.
  [[nodiscard]] Vector at_latitudes(std::span<const double> latitudes) const;

 private:
  std::vector<KernelLayer> layers_;
  double root_mean_square_;
  bool normalize_;
  Vector fields_;
};

// The three ways to a spectrum; docs/mathematics.md has the formulas. None fills in multiplicities.

/// For one hidden ReLU layer without a random bias.
SphereSpectrum closed_form_spectrum(const Profile& profile, Index dimension, Index max_frequency);

/// For any ReLU network. Nothing if the series do not converge.
std::optional<SphereSpectrum> series_spectrum(const Profile& profile, Index dimension,
                                              Index max_frequency);

using LatitudeFunction = std::function<Vector(std::span<const double>)>;
/// The kernel's values are good to `roundings` units in the last place.
SphereSpectrum quadrature_spectrum(const LatitudeFunction& kernel, Index dimension,
                                   Index max_frequency, double roundings);

}  // namespace tangentia
