#include "linalg/convolution.hpp"

#include <algorithm>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"

// A transform holds the columns' frequencies up to the middle, each with all of the rows'. Two real
// rows pass through one complex transform.

namespace tangentia {

namespace {

class ConvolutionOperator final : public SymmetricOperator {
 public:
  ConvolutionOperator(const CyclicConvolution& convolution, CyclicConvolution::Transform kernel,
                      int threads)
      : convolution_(convolution), kernel_(std::move(kernel)), threads_(threads) {}

  [[nodiscard]] Index size() const override { return convolution_.size(); }

  void apply(MatrixView vectors, View<double> products) const override {
    parallel_for(vectors.rows(), threads_, [&](Index i, int /*worker*/) {
      convolution_.convolve(kernel_, convolution_.transform(vectors.row(i)), products.row(i));
    });
  }

  // The transform's rounding is relative to the largest eigenvalue of the padded, circulant matrix.
  [[nodiscard]] double rounding_error() const override {
    const Complex largest =
        std::ranges::max(kernel_, {}, [](Complex value) { return std::norm(value); });
    return 8 * kEpsilon * std::abs(largest) * 2 * static_cast<double>(kernel_.size());
  }

 private:
  CyclicConvolution convolution_;
  CyclicConvolution::Transform kernel_;
  int threads_;
};

}  // namespace

std::unique_ptr<SymmetricOperator> convolution_operator(const CyclicConvolution& convolution,
                                                        CyclicConvolution::Transform kernel,
                                                        int threads) {
  return std::make_unique<ConvolutionOperator>(convolution, std::move(kernel), threads);
}

CyclicConvolution::CyclicConvolution(Index rows, Index cols)
    : rows_(rows),
      cols_(cols),
      tall_(Fourier::fast_size(2 * rows - 1)),
      wide_(Fourier::fast_size(2 * cols - 1)) {}

CyclicConvolution::Transform CyclicConvolution::transform(MatrixView values) const {
  Transform result((wide_ / 2 + 1) * tall_);
  Fourier across(wide_);
  std::vector<Complex> line(wide_);
  for (Index row = 0; row < values.rows(); row += 2) {
    const bool pair = row + 1 < values.rows();
    for (Index j = 0; j < wide_; ++j)
      line[j] = j < values.cols() ? Complex(values(row, j), pair ? values(row + 1, j) : 0) : 0;
    across.transform(line);
    for (Index k = 0; k <= wide_ / 2; ++k) {
      const Complex mirrored = std::conj(line[k > 0 ? wide_ - k : 0]);
      const Complex difference = line[k] - mirrored;
      result[k * tall_ + row] = (line[k] + mirrored) / 2.0;
      if (pair) result[k * tall_ + row + 1] = Complex(difference.imag(), -difference.real()) / 2.0;
    }
  }
  Fourier down(tall_);
  for (Index k = 0; tall_ > 1 && k <= wide_ / 2; ++k)
    down.transform(std::span(result).subspan(k * tall_, tall_));
  return result;
}

CyclicConvolution::Transform CyclicConvolution::transform(std::span<const double> values) const {
  return transform(MatrixView(values.data(), rows_, cols_));
}

CyclicConvolution::Transform CyclicConvolution::transform_kernel(
    const std::function<double(Index, Index)>& kernel) const {
  Matrix wrapped(tall_, wide_);
  for (Index i = 1 - rows_; i < rows_; ++i) {
    for (Index j = 1 - cols_; j < cols_; ++j) {
      wrapped(i < 0 ? i + tall_ : i, j < 0 ? j + wide_ : j) =
          kernel(i, j) / static_cast<double>(wrapped.size());
    }
  }
  return transform(wrapped.view());
}

// The inverse transform is the forward one between two conjugations.
void CyclicConvolution::convolve(const Transform& kernel, const Transform& values,
                                 std::span<double> out) const {
  const Index half = wide_ / 2 + 1;
  Transform rows(rows_ * half);
  Fourier down(tall_);
  std::vector<Complex> line(tall_);
  for (Index k = 0; k < half; ++k) {
    for (Index i = 0; i < tall_; ++i)
      line[i] = std::conj(kernel[k * tall_ + i] * values[k * tall_ + i]);
    if (tall_ > 1) down.transform(line);
    std::copy_n(line.begin(), rows_, rows.begin() + k * rows_);
  }
  Fourier across(wide_);
  line.resize(wide_);
  for (Index row = 0; row < rows_; row += 2) {
    const bool pair = row + 1 < rows_;
    for (Index k = 0; k < half; ++k) {
      const Complex first = rows[k * rows_ + row];
      const Complex second = pair ? rows[k * rows_ + row + 1] : 0;
      line[k] = {first.real() - second.imag(), first.imag() + second.real()};
      if (k > 0) line[wide_ - k] = {first.real() + second.imag(), second.real() - first.imag()};
    }
    across.transform(line);
    for (Index j = 0; j < cols_; ++j) {
      out[row * cols_ + j] = line[j].real();
      if (pair) out[(row + 1) * cols_ + j] = line[j].imag();
    }
  }
}

}  // namespace tangentia
