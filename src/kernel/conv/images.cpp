#include "kernel/conv/images.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/parallel.hpp"
#include "core/numbers.hpp"
#include "core/require.hpp"
#include "kernel/limit/duals.hpp"

namespace tangentia {
namespace {

// The sum under the filter at each pixel, with zeros outside.
Vector filtered(const Convolution& shape, const Vector& values) {
  const auto along = [&](const Vector& in, Index taps, Index count, Index stride) {
    Vector out(in.size());
    for (Index block = 0; block < shape.pixels(); block += count * stride) {
      for (Index i = 0; i < count; ++i) {
        for (Index j = std::max<Index>(i - (taps - 1) / 2, 0);
             j <= std::min(i + taps / 2, count - 1); ++j) {
          for (Index k = 0; k < stride; ++k)
            out[block + i * stride + k] += in[block + j * stride + k];
        }
      }
    }
    return out;
  };
  return along(along(values, shape.filter, shape.width, 1), shape.filter_height(), shape.height,
               shape.width);
}

}  // namespace

ConvKernel::ConvKernel(const Network& network, Index inputs, const KernelOptions& options)
    : shape(convolution_of(network, inputs)),
      layers(kernel_layers(size_any_layers(network, inputs, 1), options.kind)),
      normalize(options.normalize) {}

Index ConvKernel::features() const {
  Index planes = shape.channels;
  for (std::size_t l = 0; l + 1 < layers.size(); ++l) planes += simd::planes_of(layers[l].residual);
  return planes * shape.pixels();
}

double ConvKernel::entry_cost() const {
  const auto pixels = static_cast<double>(shape.pixels());
  const Index sums = 4 * (shape.filter + shape.filter_height()) * (std::ssize(layers) - 1);
  return (shape.pooling == Pooling::average ? pixels : 1) * pixels *
         (layers_cost(layers) + static_cast<double>(sums + 4 * shape.channels));
}

bool ConvKernel::trace(std::span<const double> image, std::span<double> planes) const {
  using namespace simd;
  const Index pixels = shape.pixels();
  Vector squares(pixels);  // Of the layer's inputs, as are the means.
  Vector means(pixels);
  for (Index channel = 0; channel < shape.channels; ++channel) {
    for (Index p = 0; p < pixels; ++p) {
      planes[channel * pixels + p] =
          image[p * shape.channels + channel] / std::sqrt(shape.channels);
      squares[p] += square(planes[channel * pixels + p]);
    }
  }
  bool fits = true;
  double* plane = &planes[shape.channels * pixels];
  for (const KernelLayer& layer : std::span(layers).first(layers.size() - 1)) {
    const bool is_rectifier = layer.dual.form == Dual::Form::relu;
    const double signal = layer.weight_variance / static_cast<double>(shape.taps());
    const Vector sums = filtered(shape, squares);
    double largest = 0;
    for (Index p = 0; p < pixels; ++p) {
      const double spread = std::sqrt(signal * sums[p] + layer.bias_variance);
      const Branch branch = branch_of(layer.dual, spread);
      largest = std::max(largest, spread);
      // The product of two inverses must not overflow.
      fits &= spread == 0 || spread > 1e-18;
      plane[kSize * pixels + p] = is_rectifier ? branch.size : spread;
      plane[kInverseSpread * pixels + p] = spread > 1e-150 ? 1 / spread : 0;
      if (layer.residual) {
        plane[kInputMean * pixels + p] = means[p];
        plane[kOwnMean * pixels + p] = branch.mean;
      }
      squares[p] =
          square(branch.size) + (layer.residual ? squares[p] + 2 * means[p] * branch.mean : 0);
      means[p] = branch.mean + (layer.residual ? means[p] : 0);
    }
    require(largest < 1e100 && (largest > 1e-100 || norm(image) == 0), "a layer's size is ",
            largest,
            ", too near the limits of double precision; scale the images, or change the weight std "
            "or the depth");
    fits &= fits_float32(square(largest)) && (is_rectifier || largest < 1e3);
    plane += planes_of(layer.residual) * pixels;
  }
  return fits && fits_float32(layers.back().weight_variance);
}

template <class T>
Images<T>::Images(const ConvKernel& kernel, MatrixView x, int threads)
    : kernel_(kernel), size_(x.rows()), planes_(x.rows() * kernel.features()) {
  const auto pixels = static_cast<double>(kernel.shape.pixels());
  for (const KernelLayer& layer : kernel.layers) {
    const double summed = &layer != &kernel.layers.back() ? static_cast<double>(kernel.shape.taps())
                          : kernel.shape.pooling == Pooling::average ? square(pixels)
                                                                     : pixels;
    layers_.push_back({static_cast<T>(layer.weight_variance / summed),
                       static_cast<T>(layer.bias_variance), static_cast<T>(layer.carried / summed),
                       static_cast<T>(layer.weight_gain / summed), static_cast<T>(layer.bias_gain),
                       layer.residual});
  }
  parallel_for(size_, threads, [&](Index i, int /*worker*/) {
    Vector planes(kernel.features());
    require(
        kernel.trace(x.row(i), planes) || std::same_as<T, double>,
        "the kernel's values lie outside the range of float32; use float64 or scale the images");
    std::ranges::transform(planes, &planes_[i * kernel.features()],
                           [](double value) { return static_cast<T>(value); });
  });
  if (!kernel.normalize) return;
  Vector factors = diagonal(threads);
  for (double& value : factors) value = value > 0 ? 1 / std::sqrt(value) : 0;
  factors_ = std::move(factors);
}

template <class T>
void Images<T>::compute(Index first_row, const Images& columns, Index first_col,
                        View<T> tile) const {
  const Convolution& shape = kernel_.shape;
  const simd::Dual& dual = kernel_.layers[0].dual;
  const Index features = kernel_.features();
  simd::map_images(simd::ConvMap<T>{
      .tile = tile,
      .rows = {&planes_[first_row * features], tile.rows(), features},
      .columns = {&columns.planes_[first_col * features], tile.cols(), features},
      .height = shape.height,
      .width = shape.width,
      .channels = shape.channels,
      .filter_height = shape.filter_height(),
      .filter_width = shape.filter,
      .pooled = shape.pooling == Pooling::average,
      .dual = dual_of(dual.activation, dual.leak,
                      std::same_as<T, float> ? Precision::float32 : Precision::float64),
      .layers = layers_});
  for (Index i = 0; i < tile.rows() && !factors_.empty(); ++i) {
    for (Index j = 0; j < tile.cols(); ++j)
      tile(i, j) *= static_cast<T>(factors_[first_row + i] * columns.factors_[first_col + j]);
  }
}

template <class T>
Vector Images<T>::diagonal(int threads) const {
  Vector values(size_);
  parallel_for(size_, threads, [&](Index i, int /*worker*/) {
    T value = 0;
    compute(i, *this, i, {&value, 1, 1});
    values[i] = value;
  });
  return values;
}

template class Images<float>;
template class Images<double>;

}  // namespace tangentia
