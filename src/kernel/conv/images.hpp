#pragma once

#include "backend/simd/conv_map.hpp"
#include "kernel/limit/recursion.hpp"

namespace tangentia {

/// A convolutional network at infinite width, on images of one shape.
struct ConvKernel {
  ConvKernel(const Network& network, Index inputs, const KernelOptions& options);

  /// The numbers that stand for one image.
  [[nodiscard]] Index features() const;
  /// About the operations that one entry takes.
  [[nodiscard]] double entry_cost() const;
  /// Writes an image's planes, and returns whether float32 has the range for them.
  bool trace(std::span<const double> image, std::span<double> planes) const;

  Convolution shape;
  std::vector<KernelLayer> layers;
  bool normalize;
};

/// Images in the form from which their kernel is computed. It keeps a reference to the kernel.
template <class T>
class Images {
 public:
  /// Normalising needs each image's own entry, which is then computed here.
  Images(const ConvKernel& kernel, MatrixView x, int threads);

  [[nodiscard]] Index size() const { return size_; }
  /// Sets tile(i, j) to the kernel of image first_row + i and of `columns`' first_col + j.
  void compute(Index first_row, const Images& columns, Index first_col, View<T> tile) const;
  [[nodiscard]] Vector diagonal(int threads) const;

 private:
  const ConvKernel& kernel_;
  Index size_;
  std::vector<simd::ConvLayer<T>> layers_;
  detail::Storage<T> planes_;
  Vector factors_;  ///< Of normalising, or none.
};

}  // namespace tangentia
