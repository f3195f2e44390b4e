#include "backend/simd/update.hpp"

#include <limits>

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/update.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// The running means of a dead unit would decay into subnormal numbers, which are slow, and stay.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V flushed(D d, V value) {
  return IfThenZeroElse(Lt(Abs(value), Set(d, std::numeric_limits<hn::TFromD<D>>::min())), value);
}

template <class T>
void update(const Update<T>& shared) {
  const Update<T> job = shared;
  const hn::ScalableTag<T> d;
  const auto multiplier = Set(d, job.multiplier);
  const auto inverse = Set(d, 1 / job.multiplier);
  for (Index i = 0; i < job.size; i += Lanes(d)) {
    auto gradient = Mul(multiplier, LoadU(d, job.gradient + i));
    auto moved = LoadU(d, job.moved + i);
    const auto initial = LoadU(d, job.initial + i);
    if (job.decay > 0 || job.shrink > 0) {
      const auto parameter = MulAdd(inverse, initial, moved);
      gradient = MulAdd(Set(d, job.decay), parameter, gradient);
      moved = NegMulAdd(Set(d, job.shrink), parameter, moved);
    }
    auto direction = gradient;
    if (job.velocity != nullptr) {
      direction =
          flushed(d, MulAdd(Set(d, job.velocity_decay), LoadU(d, job.velocity + i), gradient));
      StoreU(direction, d, job.velocity + i);
      direction = MulAdd(Set(d, job.direct), gradient, direction);
    }
    if (job.power != nullptr) {
      auto power = LoadU(d, job.power + i);
      power = flushed(d, MulAdd(Set(d, job.power_loss), MulSub(gradient, gradient, power), power));
      StoreU(power, d, job.power + i);
      direction = Div(direction, Add(Sqrt(power), Set(d, job.epsilon)));
    }
    moved = NegMulAdd(Set(d, job.rate), direction, moved);
    StoreU(moved, d, job.moved + i);
    StoreU(MulAdd(multiplier, moved, initial), d, job.current + i);
  }
}
TANGENTIA_BOTH_PRECISIONS(update);

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {
TANGENTIA_DISPATCH(update, Update)
}  // namespace tangentia::simd
#endif
