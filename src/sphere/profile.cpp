#include "sphere/profile.hpp"

#include <cmath>
#include <numbers>

#include "core/require.hpp"
#include "kernel/limit/limit_points.hpp"
#include "model/encoding.hpp"

namespace tangentia {

Profile::Profile(const Network& network, const Sphere& sphere, const KernelOptions& options)
    : layers_(kernel_layers(size_layers(network, std::max(sphere.inputs, sphere.dimension), 1),
                            options.kind)),
      root_mean_square_(sphere.radius / std::sqrt(std::max(sphere.inputs, sphere.dimension))),
      normalize_(options.normalize),
      fields_(layers_.size() * simd::kFields) {
  require(has_sphere_spectrum(network, options),
          "frequencies need the kernel ntk or nngp, and no encoding");
  trace_point(layers_, root_mean_square_, normalize_, fields_);
}

bool has_sphere_spectrum(const Network& network, const KernelOptions& options) {
  return !has_encoding(network) && !network.convolution &&
         (options.kind == KernelKind::ntk || options.kind == KernelKind::nngp);
}

bool Profile::is_odd() const {
  const simd::Dual& dual = layers_[0].dual;
  const bool odd = dual.form == simd::Dual::Form::sine ||
                   (dual.form == simd::Dual::Form::erfs && dual.level == 0);
  return odd && std::ranges::none_of(layers_, [](const KernelLayer& layer) {
           return layer.bias_variance + layer.bias_gain > 0;
         });
}

Vector Profile::at_latitudes(std::span<const double> latitudes) const {
  const double length = root_mean_square_ * std::numbers::sqrt2;
  Matrix x(std::ssize(latitudes), 2);
  for (Index i = 0; i < x.rows(); ++i) {
    x(i, 0) = length * std::sin(latitudes[i]);
    x(i, 1) = length * std::cos(latitudes[i]);
  }
  const LimitPoints<double> pole(layers_, Matrix{{length, 0}}, normalize_, 1);
  const LimitPoints<double> others(layers_, x, normalize_, 1);
  Padded<double> values(1, x.rows());
  for (Index col = 0; col < x.rows(); col += simd::kTile) {
    pole.compute(0, others, col,
                 values.view().block(0, col, 1, std::min(simd::kTile, x.rows() - col)));
  }
  return {values.row(0), values.row(0) + x.rows()};
}

}  // namespace tangentia
