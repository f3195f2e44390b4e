#pragma once

#include "backend/simd/dual.hpp"

// The layer recursion of the convolutional kernels; docs/convolutions.md derives it.

namespace tangentia::simd {

/// With C and T summed over a filter's taps, or over the readout's pairs of positions, a layer's
/// pre-activations have the covariance signal · C + offset and the kernel
/// carried · T + reach · C + bias.
template <class T>
struct ConvLayer {
  T signal;
  T offset;
  T carried;
  T reach;
  T bias;
  bool residual;
};

/// An image is a row of planes, each with a value for every pixel. The first are its channels, and
/// then come these for each hidden layer. Only a residual layer has the last two.
enum Plane {
  /// The root mean square of a ReLU's output, or else that of the pre-activation.
  kSize,
  kInverseSpread,  ///< One over that of the pre-activation, or 0.
  kInputMean,
  kOwnMean,  ///< That of φ(z).
};
constexpr Index planes_of(bool residual) { return residual ? 4 : 2; }

/// Sets tile(i, j) to the kernel of two images.
template <class T>
struct ConvMap {
  View<T> tile;
  View<const T> rows;
  View<const T> columns;
  Index height;
  Index width;
  Index channels;
  Index filter_height;
  Index filter_width;
  bool pooled;
  Dual dual;
  std::span<const ConvLayer<T>> layers;
};

void map_images(const ConvMap<float>& job);
void map_images(const ConvMap<double>& job);

}  // namespace tangentia::simd
