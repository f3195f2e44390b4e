#include "backend/simd/arcs.hpp"

#include <algorithm>
#include <bit>

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/arcs.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Units whose terms pass at a time through a buffer, from one row each to one `Affine` each.
constexpr Index kBuffered = 64;

template <class D, class T>
HWY_INLINE hn::Vec<D> second_weights(D d, const Units<T>& units, Index unit) {
  return units.weights.rows() > 1 ? LoadU(d, &units.weights(1, unit)) : Zero(d);
}

template <class T>
void check_arcs(const ArcCheck<T>& shared) {
  const ArcCheck<T> job = shared;
  const hn::ScalableTag<T> d;
  const auto zero = Zero(d);
  Index count = 0;
  for (Index unit = 0; unit < job.units.size(); unit += Lanes(d)) {
    const auto first = LoadU(d, &job.units.weights(0, unit));
    const auto second = second_weights(d, job.units, unit);
    const auto bias = LoadU(d, job.units.bias + unit);
    const auto at = [&](int witness) HWY_ATTR {
      return MulAdd(second, LoadU(d, &job.table(kWitnessY + witness, unit)),
                    MulAdd(first, LoadU(d, &job.table(kWitnessX + witness, unit)), bias));
    };
    const auto same_arc = And(Le(Max(at(0), at(3)), zero), Gt(Min(at(1), at(2)), zero));

    const auto margin =
        Mul(LoadU(d, &job.table(kWhole, unit)), MulAdd(first, Set(d, job.centre), bias));
    const auto reach =
        Mul(Set(d, job.radius * job.radius), MulAdd(first, first, Mul(second, second)));
    const auto still_whole = Gt(Mul(margin, Abs(margin)), reach);

    std::uint8_t bits[8] = {};
    StoreMaskBits(d, Not(Or(same_arc, still_whole)), bits);
    for (unsigned lanes = bits[0] + 256U * bits[1]; lanes != 0; lanes &= lanes - 1) {
      job.suspects[count++] = static_cast<std::int32_t>(unit + std::countr_zero(lanes));
    }
  }
  while (count > 0 && job.suspects[count - 1] >= job.units.size()) --count;
  *job.count = count;
}
TANGENTIA_BOTH_PRECISIONS(check_arcs);

template <class T>
void add_jumps(const ArcJumps<T>& shared) {
  const ArcJumps<T> job = shared;
  const hn::ScalableTag<T> d;
  const hn::CappedTag<T, 4> d4;
  hn::Vec<decltype(d)> wrapped[3] = {Zero(d), Zero(d), Zero(d)};
  alignas(64) T parts[4 * kBuffered];
  for (Index first = 0; first < job.units.size(); first += kBuffered) {
    const Index count = std::min(kBuffered, job.units.size() - first);
    for (Index i = 0; i < count; i += Lanes(d)) {
      const Index unit = first + i;
      const auto readout = LoadU(d, job.units.readout + unit);
      const hn::Vec<decltype(d)> terms[3] = {Mul(readout, LoadU(d, job.units.bias + unit)),
                                             Mul(readout, LoadU(d, &job.units.weights(0, unit))),
                                             Mul(readout, second_weights(d, job.units, unit))};
      const auto wraps = LoadU(d, &job.arcs.table(kWraps, unit));
      TANGENTIA_UNROLL
      for (int k = 0; k < 3; ++k) wrapped[k] = MulAdd(wraps, terms[k], wrapped[k]);
      StoreInterleaved4(terms[0], terms[1], terms[2], Zero(d), d, parts + 4 * i);
    }
    for (Index i = 0; i < count; ++i) {
      const Span span = job.arcs.spans[first + i];
      for (std::size_t k = 0; k < 4; k += Lanes(d4)) {
        const auto part = Load(d4, parts + 4 * i + k);
        T* begin = job.jumps[span.begin].terms + k;
        Store(Add(Load(d4, begin), part), d4, begin);
        T* end = job.jumps[span.end].terms + k;
        Store(Sub(Load(d4, end), part), d4, end);
      }
    }
  }
  for (int k = 0; k < 3; ++k) job.jumps[0].terms[k] += GetLane(SumOfLanes(d, wrapped[k]));
}
TANGENTIA_BOTH_PRECISIONS(add_jumps);

template <class T>
void find_arc_moments(const ArcMoments<T>& shared) {
  const ArcMoments<T> job = shared;
  const hn::ScalableTag<T> d;
  const hn::CappedTag<T, 4> d4;
  const Index inputs = job.moments.rows() - 1;
  alignas(64) T parts[4 * kBuffered];
  for (Index first = 0; first < job.moments.cols(); first += kBuffered) {
    const Index count = std::min(kBuffered, job.moments.cols() - first);
    for (Index i = 0; i < count; ++i) {
      const Span span = job.arcs.spans[first + i];
      for (std::size_t k = 0; k < 4; k += Lanes(d4)) {
        Store(Sub(Load(d4, job.sums[span.end].terms + k), Load(d4, job.sums[span.begin].terms + k)),
              d4, parts + 4 * i + k);
      }
    }
    std::fill(parts + 4 * count, parts + 4 * kBuffered, T{0});
    for (Index i = 0; i < count; i += Lanes(d)) {
      hn::Vec<decltype(d)> terms[4];
      LoadInterleaved4(d, parts + 4 * i, terms[0], terms[1], terms[2], terms[3]);
      const auto wraps = LoadU(d, &job.arcs.table(kWraps, first + i));
      const auto store = [&](int term, Index row) HWY_ATTR {
        StoreU(MulAdd(wraps, Set(d, job.total.terms[term]), terms[term]), d,
               &job.moments(row, first + i));
      };
      store(0, inputs);
      store(1, 0);
      if (inputs > 1) store(2, 1);
    }
  }
}
TANGENTIA_BOTH_PRECISIONS(find_arc_moments);

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {
TANGENTIA_DISPATCH(check_arcs, ArcCheck)
TANGENTIA_DISPATCH(add_jumps, ArcJumps)
TANGENTIA_DISPATCH(find_arc_moments, ArcMoments)
}  // namespace tangentia::simd
#endif
