#include "backend/simd/tile_product.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/tile_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr int kStripRows = 4;
// Each vector holds a sum and a broadcast factor in registers for each row of the strip.
constexpr int kGroup = 3;
// Sixteen registers hold only one of the two, so the rows' sums and the columns' take a pass each,
// and the vectors that are left over go singly.
constexpr bool kOnePass = HWY_MAX_BYTES >= 64;

// With the next strip instead, ten vectors took a fifth longer.
constexpr int kAheadRows = 8;

constexpr Index groups_of(Index vectors) {
  return kOnePass ? (vectors + kGroup - 1) / kGroup : vectors / kGroup + vectors % kGroup;
}

// The rows of a strip that each group of these vectors fetches.
constexpr Index fetched_rows(Index vectors) {
  const Index groups = groups_of(vectors);
  return (kStripRows + groups - 1) / groups;
}

// Sums of neighbouring lanes: those of `low`, and then those of `high`.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V fold(D d, V low, V high) {
  return Add(ConcatEven(d, high, low), ConcatOdd(d, high, low));
}

// Adds the lanes of each vector to its total. Folding them together takes a third of the shuffles.
template <class D, class V = hn::Vec<D>>
HWY_INLINE void add_lanes(D d, const V (&sums)[kStripRows], double* totals) {
  constexpr int kLanes = MaxLanes(D());
  if constexpr (kLanes >= kStripRows) {
    V all = fold(d, fold(d, sums[0], sums[1]), fold(d, sums[2], sums[3]));
    TANGENTIA_UNROLL
    for (int lanes = kLanes; lanes > kStripRows; lanes /= 2) all = fold(d, all, all);
    alignas(64) hn::TFromD<D> values[kLanes];
    Store(all, d, values);
    for (int r = 0; r < kStripRows; ++r) totals[r] += values[r];
  } else {
    for (int r = 0; r < kStripRows; ++r) totals[r] += GetLane(SumOfLanes(d, sums[r]));
  }
}

template <int Group, bool ForRows, bool ForColumns, class T>
HWY_INLINE void multiply_strip(const TileProduct<T>& job, Index row, Index first) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<Index>(Lanes(d));
  hn::Vec<decltype(d)> factors[Group][kStripRows];
  hn::Vec<decltype(d)> sums[Group][kStripRows];
  TANGENTIA_UNROLL
  for (int g = 0; g < Group; ++g) {
    TANGENTIA_UNROLL
    for (int r = 0; r < kStripRows; ++r) {
      factors[g][r] = Set(d, job.at_rows(first + g, row + r));
      sums[g][r] = Zero(d);
    }
  }
  const View<const T> strip = job.tile.slice(row, kStripRows);
  const View<const T> at_columns = job.at_columns.slice(first, Group);
  const View<T> column_sums = job.column_sums.slice(first, Group);
  // The hardware's prefetcher idles while later groups work from the cache, so each group fetches
  // its share of a later strip, in the order of memory.
  const Index share = fetched_rows(job.at_rows.rows());
  const T* ahead =
      strip.data() + (kAheadRows + groups_of(first) * share % kStripRows) * strip.stride();
  for (Index col = 0; col < strip.cols(); col += lanes) {
    for (Index line = 0; ForRows && line < share; ++line, ahead += lanes) hwy::Prefetch(ahead);
    hn::Vec<decltype(d)> inputs[Group];
    hn::Vec<decltype(d)> outputs[Group];
    TANGENTIA_UNROLL
    for (int g = 0; g < Group; ++g) {
      inputs[g] = LoadU(d, &at_columns(g, col));
      outputs[g] = LoadU(d, &column_sums(g, col));
    }
    TANGENTIA_UNROLL
    for (int r = 0; r < kStripRows; ++r) {
      const auto entries = LoadU(d, &strip(r, col));
      TANGENTIA_UNROLL
      for (int g = 0; g < Group; ++g) {
        sums[g][r] = MulAdd(entries, inputs[g], sums[g][r]);
        outputs[g] = MulAdd(entries, factors[g][r], outputs[g]);
      }
    }
    TANGENTIA_UNROLL
    for (int g = 0; ForColumns && g < Group; ++g) StoreU(outputs[g], d, &column_sums(g, col));
  }
  TANGENTIA_UNROLL
  for (int g = 0; ForRows && g < Group; ++g) add_lanes(d, sums[g], &job.row_sums(first + g, row));
}

template <int Group, class T>
HWY_INLINE void multiply_groups(const TileProduct<T>& job, Index row, Index first) {
  for (; first + Group <= job.at_rows.rows(); first += Group) {
    constexpr bool kBoth = kOnePass || Group == 1;
    multiply_strip<Group, true, kBoth>(job, row, first);
    if constexpr (!kBoth) multiply_strip<Group, false, true>(job, row, first);
  }
  if constexpr (Group > 1) multiply_groups<kOnePass ? Group - 1 : 1>(job, row, first);
}

template <class T>
void multiply_tile(const TileProduct<T>& shared) {
  const TileProduct<T> job = shared;
  for (Index row = 0; row < job.tile.rows(); row += kStripRows)
    multiply_groups<kGroup>(job, row, 0);
}
TANGENTIA_BOTH_PRECISIONS(multiply_tile);

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {
TANGENTIA_DISPATCH(multiply_tile, TileProduct)
}  // namespace tangentia::simd
#endif
