#pragma once

#include <functional>

#include "linalg/fourier.hpp"
#include "tangentia/operator.hpp"

namespace tangentia {

/// Convolves real arrays of one shape, stored row by row, with zeros beyond their edges.
class CyclicConvolution {
 public:
  using Transform = std::vector<Complex>;

  CyclicConvolution(Index rows, Index cols);

  [[nodiscard]] Index size() const { return rows_ * cols_; }

  /// Of the kernel with the value kernel(row offset, column offset).
  [[nodiscard]] Transform transform_kernel(const std::function<double(Index, Index)>& kernel) const;
  [[nodiscard]] Transform transform(std::span<const double> values) const;
  /// out(i) = Σ_j kernel(i - j) values(j), from their transforms.
  void convolve(const Transform& kernel, const Transform& values, std::span<double> out) const;

 private:
  [[nodiscard]] Transform transform(MatrixView values) const;

  Index rows_;
  Index cols_;
  Index tall_;  ///< The padded sizes.
  Index wide_;
};

/// The convolution with a symmetric kernel, as a matrix.
std::unique_ptr<SymmetricOperator> convolution_operator(const CyclicConvolution& convolution,
                                                        CyclicConvolution::Transform kernel,
                                                        int threads);

}  // namespace tangentia
