#include "linalg/fourier.hpp"

#include <algorithm>
#include <kissfft/kissfft.hh>

namespace tangentia {

struct Fourier::Plan {
  kissfft<double> fft;
  std::vector<Complex> input;
};

Fourier::Fourier(Index size)
    : plan_(new Plan{kissfft<double>(size, false), std::vector<Complex>(size)}) {}
Fourier::Fourier(Fourier&&) noexcept = default;
Fourier::~Fourier() = default;

Index Fourier::fast_size(Index size) {
  for (;; ++size) {
    Index rest = size;
    for (const Index factor : {2, 3, 5}) {
      while (rest % factor == 0) rest /= factor;
    }
    if (rest == 1) return size;
  }
}

void Fourier::transform(std::span<Complex> values) {
  std::ranges::copy(values, plan_->input.begin());
  plan_->fft.transform(plan_->input.data(), values.data());
}

std::vector<Complex> Fourier::coefficients(const double* values, Index stride) {
  const Index size = std::ssize(plan_->input);
  std::vector<Complex> result(size);
  for (Index j = 0; j < size; ++j) result[j] = values[j * stride] / static_cast<double>(size);
  transform(result);
  return result;
}

}  // namespace tangentia
