#include "backend/simd/two_layer.hpp"

#include <algorithm>
#include <bit>

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/two_layer.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int kVectors = HWY_MAX_BYTES >= 64 ? 4 : 2;
constexpr int kPoints = 4;
constexpr int kComponents = 4;

template <class T>
constexpr Index kLanes = MaxLanes(hn::ScalableTag<T>());
// AMD's processors with AVX2 shuffle four times as fast within each half of a vector as across it.
template <class T>
constexpr bool kInHalves = HWY_TARGET == HWY_AVX2 && std::is_same_v<T, float>;
// A vector, or each half, holds the sums of all subsets of this many points. A single lane holds
// the point.
template <class T>
constexpr int kGroup = std::max(1, std::countr_zero<unsigned>(kLanes<T>) - kInHalves<T>);

// Adds `Vectors` vectors of units to the sums of one word of points.
template <int Vectors, class T>
HWY_INLINE void add_units(const UnitSum<T>& job, const T* const* points, Index word, Index unit,
                          T* sums) {
  const hn::ScalableTag<T> d;
  const hn::RebindToSigned<decltype(d)> bits;
  hn::Vec<decltype(bits)> signs[Vectors];
  for (auto& sign : signs) sign = Zero(bits);
  TANGENTIA_UNROLL
  for (int first = 0; first < kWordPoints; first += kPoints) {
    hn::Vec<decltype(d)> z[kPoints][Vectors];
    const T* const* x = points + first;
    TANGENTIA_UNROLL
    for (auto& row : z) {
      TANGENTIA_UNROLL
      for (int v = 0; v < Vectors; ++v) row[v] = LoadU(d, job.units.bias + unit + v * kLanes<T>);
    }
    const T* weights = &job.units.weights(0, unit);
    Index k = 0;
    do {
      TANGENTIA_UNROLL
      for (int p = 0; p < kPoints; ++p) {
        TANGENTIA_UNROLL
        for (int v = 0; v < Vectors; ++v) {
          z[p][v] = MulAdd(Set(d, x[p][k]), LoadU(d, weights + v * kLanes<T>), z[p][v]);
        }
      }
      weights += job.units.weights.stride();
    } while (++k < job.points.cols());
    TANGENTIA_UNROLL
    for (int p = 0; p < kPoints; ++p) {
      auto sum = Load(d, sums + (first + p) * kLanes<T>);
      const auto bit = Set(bits, Signs<T>{1} << (first + p));
      TANGENTIA_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        const auto on = Gt(z[p][v], Zero(d));
        const auto readout = LoadU(d, job.units.readout + unit + v * kLanes<T>);
        // A choice is free where there are mask registers, and elsewhere slower than logic.
        if constexpr (HWY_MAX_BYTES >= 64) {
          sum = IfThenElse(on, MulAdd(readout, z[p][v], sum), sum);
          signs[v] = IfThenElse(RebindMask(bits, on), Or(signs[v], bit), signs[v]);
        } else {
          sum = MulAdd(readout, IfThenElseZero(on, z[p][v]), sum);
          signs[v] = Or(signs[v], IfThenElseZero(RebindMask(bits, on), bit));
        }
      }
      Store(sum, d, sums + (first + p) * kLanes<T>);
    }
  }
  TANGENTIA_UNROLL
  for (int v = 0; v < Vectors; ++v) StoreU(signs[v], bits, &job.signs(word, unit + v * kLanes<T>));
}

template <class T>
void sum_units(const UnitSum<T>& shared) {
  const UnitSum<T> job = shared;
  const hn::ScalableTag<T> d;
  for (Index word = 0; word * kWordPoints < job.points.rows(); ++word) {
    alignas(64) T sums[kWordPoints * kLanes<T>] = {};
    const T* points[kWordPoints];
    for (Index p = 0; p < kWordPoints; ++p) {
      points[p] = &job.points(std::min(word * kWordPoints + p, job.points.rows() - 1), 0);
    }
    Index unit = 0;
    for (; unit + (kVectors - 1) * kLanes<T> < job.units.size(); unit += kVectors * kLanes<T>) {
      add_units<kVectors>(job, points, word, unit, sums);
    }
    for (; unit < job.units.size(); unit += kLanes<T>) add_units<1>(job, points, word, unit, sums);
    for (Index p = 0; p < kWordPoints; ++p) {
      job.outputs[word * kWordPoints + p] = GetLane(SumOfLanes(d, Load(d, sums + p * kLanes<T>)));
    }
  }
}
TANGENTIA_BOTH_PRECISIONS(sum_units);

template <class T>
void tabulate(const SubsetSums<T>& shared) {
  const SubsetSums<T> job = shared;
  const hn::ScalableTag<T> d;
  const hn::RebindToSigned<decltype(d)> bits;
  const auto subsets = Iota(bits, kLanes<T> > 1 ? 0 : 1);
  const Index inputs = job.points.cols();
  for (Index first = 0; first < words_for(job.points.rows()) * kWordPoints; first += kGroup<T>) {
    hn::Vec<decltype(d)> slopes[kGroup<T>];
    const T* x[kGroup<T>];
    TANGENTIA_UNROLL
    for (int p = 0; p < kGroup<T>; ++p) {
      const bool present = first + p < job.points.rows();
      x[p] = &job.points(present ? first + p : 0, 0);
      slopes[p] = IfThenElseZero(RebindMask(d, TestBit(subsets, Set(bits, 1 << p))),
                                 Set(d, present ? job.slopes[first + p] : 0));
    }
    for (Index k = 0; k <= inputs; ++k) {
      auto sum = Zero(d);
      TANGENTIA_UNROLL
      for (int p = 0; p < kGroup<T>; ++p)
        sum = MulAdd(slopes[p], Set(d, k < inputs ? x[p][k] : 1), sum);
      StoreU(sum, d, &job.tables(k, first / kGroup<T> * kLanes<T>));
    }
  }
}
TANGENTIA_BOTH_PRECISIONS(tabulate);

// The entries of `table` that the lowest kGroup bits of `signs` name.
template <class D, class V, class Bits>
HWY_INLINE V look_up(D d, V table, Bits signs) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (kInHalves<hn::TFromD<D>>) return {_mm256_permutevar_ps(table.raw, signs.raw)};
#endif
  const auto subsets = And(signs, Set(hn::RebindToSigned<D>(), (1 << kGroup<hn::TFromD<D>>)-1));
  if constexpr (MaxLanes(D()) > 1) return TableLookupLanes(table, IndicesFromVec(d, subsets));
  return GetLane(subsets) != 0 ? table : Zero(d);
}

template <int Vectors, int Components, class T>
HWY_INLINE void add_moments(const UnitMoments<T>& job, Index unit, Index component) {
  const hn::ScalableTag<T> d;
  const hn::RebindToSigned<decltype(d)> bits;
  hn::Vec<decltype(d)> sums[Components][Vectors];
  TANGENTIA_UNROLL
  for (int i = 0; i < Components * Vectors; ++i) sums[i / Vectors][i % Vectors] = Zero(d);
  const T* tables = &job.tables(component, 0);
  // Additions share their units with the shuffles, and multiplications do not. The compiler must
  // not see that this factor is 1.
  const auto one = Set(d, static_cast<T>(job.tables.rows() > 0));
  for (Index word = 0; word < job.signs.rows(); ++word) {
    hn::Vec<decltype(bits)> signs[Vectors];
    TANGENTIA_UNROLL
    for (int v = 0; v < Vectors; ++v)
      signs[v] = LoadU(bits, &job.signs(word, unit + v * kLanes<T>));
    for (int first = 0; first < kWordPoints; first += kGroup<T>, tables += kLanes<T>) {
      TANGENTIA_UNROLL
      for (int v = 0; v < Vectors; ++v) {
        TANGENTIA_UNROLL
        for (int k = 0; k < Components; ++k) {
          const auto term = look_up(d, LoadU(d, tables + k * job.tables.stride()), signs[v]);
          sums[k][v] =
              HWY_NATIVE_FMA && k % 2 == 0 ? MulAdd(one, term, sums[k][v]) : Add(sums[k][v], term);
        }
        signs[v] = hn::ShiftRight<kGroup<T>>(signs[v]);
      }
    }
  }
  TANGENTIA_UNROLL
  for (int i = 0; i < Components * Vectors; ++i) {
    T* out = &job.moments(component + i / Vectors, unit + i % Vectors * kLanes<T>);
    const auto sum = sums[i / Vectors][i % Vectors];
    StoreU(job.add ? Add(LoadU(d, out), sum) : sum, d, out);
  }
}

template <int Components, class T>
HWY_NOINLINE void find_components(const UnitMoments<T> job, Index component) {
  for (; component + Components <= job.moments.rows(); component += Components) {
    Index unit = 0;
    for (; unit + (kVectors - 1) * kLanes<T> < job.moments.cols(); unit += kVectors * kLanes<T>) {
      add_moments<kVectors, Components>(job, unit, component);
    }
    for (; unit < job.moments.cols(); unit += kLanes<T>)
      add_moments<1, Components>(job, unit, component);
  }
  if constexpr (Components > 1) find_components<Components - 1>(job, component);
}

template <class T>
void find_moments(const UnitMoments<T>& job) {
  find_components<kComponents>(job, 0);
}
TANGENTIA_BOTH_PRECISIONS(find_moments);

template <class T>
void find_gradient(const UnitGradient<T>& shared) {
  const UnitGradient<T> job = shared;
  const hn::ScalableTag<T> d;
  const Index inputs = job.units.weights.rows();
  for (Index unit = 0; unit < job.units.size(); unit += Lanes(d)) {
    const auto readout = LoadU(d, job.units.readout + unit);
    const auto total = LoadU(d, &job.moments(inputs, unit));
    StoreU(Mul(readout, total), d, job.bias + unit);
    // Σ slope · relu(z) over the points is the pre-activation of the moments.
    auto sum = Mul(LoadU(d, job.units.bias + unit), total);
    for (Index k = 0; k < inputs; ++k) {
      const auto moment = LoadU(d, &job.moments(k, unit));
      StoreU(Mul(readout, moment), d, &job.weights(k, unit));
      sum = MulAdd(LoadU(d, &job.units.weights(k, unit)), moment, sum);
    }
    StoreU(sum, d, job.readout + unit);
  }
}
TANGENTIA_BOTH_PRECISIONS(find_gradient);

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {
TANGENTIA_DISPATCH(sum_units, UnitSum)
TANGENTIA_DISPATCH(tabulate, SubsetSums)
TANGENTIA_DISPATCH(find_moments, UnitMoments)
TANGENTIA_DISPATCH(find_gradient, UnitGradient)
}  // namespace tangentia::simd
#endif
