#include "backend/simd/vector_loops.hpp"

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/vector_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

double dot(const double* a, const double* b, std::size_t size) {
  constexpr std::size_t kChains = 4;
  const hn::ScalableTag<double> d;
  const std::size_t lanes = Lanes(d);
  hn::Vec<decltype(d)> sums[kChains] = {Zero(d), Zero(d), Zero(d), Zero(d)};
  std::size_t i = 0;
  while (i + kChains * lanes <= size) {
    TANGENTIA_UNROLL
    for (auto& sum : sums) {
      sum = MulAdd(LoadU(d, a + i), LoadU(d, b + i), sum);
      i += lanes;
    }
  }
  double total = GetLane(SumOfLanes(d, Add(Add(sums[0], sums[1]), Add(sums[2], sums[3]))));
  for (; i < size; ++i) total += a[i] * b[i];
  return total;
}

void add_scaled(double* target, double factor, const double* source, std::size_t size) {
  const hn::ScalableTag<double> d;
  std::size_t i = 0;
  for (; i + Lanes(d) <= size; i += Lanes(d)) {
    StoreU(MulAdd(Set(d, factor), LoadU(d, source + i), LoadU(d, target + i)), d, target + i);
  }
  for (; i < size; ++i) target[i] += factor * source[i];
}

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {

HWY_EXPORT(dot);
HWY_EXPORT(add_scaled);

double dot(std::span<const double> a, std::span<const double> b) {
  return HWY_DYNAMIC_DISPATCH(dot)(a.data(), b.data(), a.size());
}

void add_scaled(std::span<double> target, double factor, std::span<const double> source) {
  HWY_DYNAMIC_DISPATCH(add_scaled)(target.data(), factor, source.data(), target.size());
}

}  // namespace tangentia::simd
#endif
