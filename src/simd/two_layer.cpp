#include "simd/two_layer.hpp"

#include <algorithm>

#include "simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/two_layer.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int kRegisters = HWY_MAX_BYTES >= 64 ? 32 : 16;
// Sums are taken in runs of this many terms, so that their rounding grows more slowly.
constexpr Index kRun = 256;

template <int Inputs, class T>
HWY_NOINLINE void sum_units_of(const UnitSum<T> job) {
  if constexpr (Inputs < kMaxFusedInputs) {
    if (job.points.rows() > Inputs) return sum_units_of<Inputs + 1>(job);
  }
  constexpr int kVectors = 4 * (Inputs + 2) < kRegisters ? 4 : 2;
  const hn::ScalableTag<T> d;
  using V = hn::Vec<decltype(d)>;
  const auto lanes = static_cast<Index>(Lanes(d));
  std::fill_n(job.outputs, kPanel<T>, T{0});
  for (Index first = 0; first < job.units.size(); first += kRun) {
    const Index end = std::min(first + kRun, job.units.size());
    for (Index col = 0; col < kPanel<T>; col += kVectors * lanes) {
      V x[kVectors][Inputs];
      V sums[kVectors];
      TANGENTIA_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[v] = Zero(d);
        TANGENTIA_UNROLL
        for (int k = 0; k < Inputs; ++k) x[v][k] = LoadU(d, &job.points(k, col + v * lanes));
      }
      for (Index unit = first; unit < end; ++unit) {
        TANGENTIA_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          V z = Set(d, job.units.bias[unit]);
          TANGENTIA_UNROLL
          for (int k = 0; k < Inputs; ++k)
            z = MulAdd(Set(d, job.units.weights(k, unit)), x[v][k], z);
          sums[v] = MulAdd(Set(d, job.units.readout[unit]), Max(Zero(d), z), sums[v]);
        }
      }
      TANGENTIA_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        T* out = job.outputs + col + v * lanes;
        StoreU(Add(LoadU(d, out), sums[v]), d, out);
      }
    }
  }
}

template <class T>
void sum_units(const UnitSum<T>& job) {
  sum_units_of<1>(job);
}
TANGENTIA_BOTH_PRECISIONS(sum_units);

// Adds a run of points to the moments of `Vectors` vectors of units.
template <int Inputs, int Vectors, class T>
HWY_INLINE void add_moments(const UnitMoments<T>& job, Index unit, Index first, Index end) {
  const hn::ScalableTag<T> d;
  using V = hn::Vec<decltype(d)>;
  const auto lanes = static_cast<Index>(Lanes(d));
  V weights[Vectors][Inputs + 1];
  V sums[Vectors][Inputs + 1];
  TANGENTIA_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    TANGENTIA_UNROLL
    for (int k = 0; k <= Inputs; ++k) {
      const T* row = k < Inputs ? &job.units.weights(k, 0) : job.units.bias;
      weights[v][k] = LoadU(d, row + unit + v * lanes);
      sums[v][k] = Zero(d);
    }
  }
  for (Index i = first; i < end; ++i) {
    const T* x = &job.points(i, 0);
    TANGENTIA_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      V z = weights[v][Inputs];
      TANGENTIA_UNROLL
      for (int k = 0; k < Inputs; ++k) z = MulAdd(weights[v][k], Set(d, x[k]), z);
      const V slope = IfThenElseZero(Gt(z, Zero(d)), Set(d, job.slopes[i]));
      TANGENTIA_UNROLL
      for (int k = 0; k < Inputs; ++k) sums[v][k] = MulAdd(slope, Set(d, x[k]), sums[v][k]);
      sums[v][Inputs] = Add(sums[v][Inputs], slope);
    }
  }
  TANGENTIA_UNROLL
  for (int v = 0; v < Vectors; ++v) {
    TANGENTIA_UNROLL
    for (int k = 0; k <= Inputs; ++k) {
      T* out = &job.moments(k, unit + v * lanes);
      StoreU(first == 0 ? sums[v][k] : Add(LoadU(d, out), sums[v][k]), d, out);
    }
  }
}

template <int Inputs, class T>
HWY_NOINLINE void find_moments_of(const UnitMoments<T> job) {
  if constexpr (Inputs < kMaxFusedInputs) {
    if (job.points.cols() > Inputs) return find_moments_of<Inputs + 1>(job);
  }
  constexpr int kVectors = 5 * (Inputs + 1) + 2 <= kRegisters ? 2 : 1;
  const auto lanes = static_cast<Index>(Lanes(hn::ScalableTag<T>()));
  for (Index first = 0; first < job.points.rows(); first += kRun) {
    const Index end = std::min(first + kRun, job.points.rows());
    Index unit = 0;
    for (; unit + (kVectors - 1) * lanes < job.units.size(); unit += kVectors * lanes) {
      add_moments<Inputs, kVectors>(job, unit, first, end);
    }
    if (kVectors > 1 && unit < job.units.size()) add_moments<Inputs, 1>(job, unit, first, end);
  }
}

template <class T>
void find_moments(const UnitMoments<T>& job) {
  find_moments_of<1>(job);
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
TANGENTIA_DISPATCH(find_moments, UnitMoments)
TANGENTIA_DISPATCH(find_gradient, UnitGradient)
}  // namespace tangentia::simd
#endif
