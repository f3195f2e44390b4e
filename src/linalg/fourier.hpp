#pragma once

#include <complex>
#include <memory>
#include <span>
#include <vector>

#include "tangentia/matrix.hpp"

namespace tangentia {

using Complex = std::complex<double>;

/// The discrete Fourier transform of one length, which is fast if that has only the factors 2, 3
/// and 5. An object serves one thread at a time.
class Fourier {
 public:
  explicit Fourier(Index size);
  /// The first fast length from `size` on.
  static Index fast_size(Index size);
  Fourier(Fourier&&) noexcept;
  ~Fourier();

  /// values[k] ← Σ_j values[j] exp(-2πi jk / size).
  void transform(std::span<Complex> values);

  /// The coefficients of `size` real values that lie `stride` apart, as means.
  [[nodiscard]] std::vector<Complex> coefficients(const double* values, Index stride);

 private:
  struct Plan;
  std::unique_ptr<Plan> plan_;
};

}  // namespace tangentia
