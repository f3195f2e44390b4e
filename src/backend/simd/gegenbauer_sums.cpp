#include "backend/simd/gegenbauer_sums.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/gegenbauer_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Three arrays of this length stay in the first-level cache.
constexpr std::size_t kBlock = 512;

void add_gegenbauer_sums(double dimension, const double* cosines, const double* weights,
                         std::size_t count, double* sums, std::size_t degrees) {
  const hn::ScalableTag<double> d;
  for (std::size_t first = 0; first < count; first += kBlock) {
    const std::size_t size = std::min(kBlock, count - first);
    alignas(64) double t[kBlock] = {};
    alignas(64) double values[2][kBlock] = {};
    std::copy_n(cosines + first, size, t);
    std::copy_n(weights + first, size, values[0]);
    for (std::size_t k = 0; k < degrees; ++k) {
      const auto degree = static_cast<double>(k);
      const auto back = Set(d, k > 0 ? degree / (degree + dimension - 2) : 0);
      const double* current = values[k % 2];
      double* other = values[1 - k % 2];
      auto sum = Zero(d);
      for (std::size_t i = 0; i < size; i += Lanes(d)) {
        const auto value = Load(d, current + i);
        const auto shifted = Mul(Load(d, t + i), value);
        Store(MulAdd(back, Sub(shifted, Load(d, other + i)), shifted), d, other + i);
        sum = Add(sum, value);
      }
      sums[k] += GetLane(SumOfLanes(d, sum));
    }
  }
}

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {

HWY_EXPORT(add_gegenbauer_sums);

void add_gegenbauer_sums(Index dimension, std::span<const double> cosines,
                         std::span<const double> weights, std::span<double> sums) {
  const auto add = HWY_DYNAMIC_DISPATCH(add_gegenbauer_sums);
  add(static_cast<double>(dimension), cosines.data(), weights.data(), cosines.size(), sums.data(),
      sums.size());
}

}  // namespace tangentia::simd
#endif
