#include "backend/simd/product.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

constexpr bool kWide = HWY_MAX_BYTES >= 64;
// The block of sums fills three quarters of the registers: 32 with AVX-512, otherwise 16.
constexpr int kBlockRows = kProductRows;
constexpr int kBlockVectors = kWide ? 4 : 2;
// A panel of the right factor this deep takes at most 256 KiB and stays in the second-level cache.
constexpr Index kDepthBlock = 1024;
// A narrow block makes too few products of each cache line to wait for that cache. Transposed, both
// factors take a line for each step in depth, and this many of them stay in the first-level one.
constexpr Index kTransposedDepthBlock = kWide ? kDepthBlock : 128;
// Longer rows of the left factor, fetched early, would push the present ones out of it.
constexpr Index kFetchedRowBytes = kWide ? 8 * kDepthBlock : 2048;

template <int Rows, int Vectors, class T>
HWY_INLINE void multiply_block(const Product<T>& job, Index row, Index col) {
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<Index>(Lanes(d));
  hn::Vec<decltype(d)> sums[Rows][Vectors];
  TANGENTIA_UNROLL
  for (int r = 0; r < Rows; ++r) {
    TANGENTIA_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      sums[r][v] = job.addend.data() ? LoadU(d, &job.addend(row + r, col + v * lanes)) : Zero(d);
    }
  }

  const Index row_step = job.transpose_left ? 1 : job.left.stride();
  const Index depth_step = job.transpose_left ? job.left.stride() : 1;
  const Index right_step = job.right.stride();
  const T* left = job.left.data() + row * row_step;
  const T* right = job.right.data() + col;
  // Strided rows defeat the hardware's prefetcher, and another core may have written them. The
  // first blocks fetch the next panel, and the others what later blocks need of the left factor.
  const Index line = row / kBlockRows * kPadding<T>;
  const bool fetch_panel = line < Vectors * lanes && col + Vectors * lanes < job.out.cols();
  const T* ahead = fetch_panel          ? right + Vectors * lanes + line
                   : job.transpose_left ? left + kPadding<T>
                                        : left + Rows * row_step;
  const Index along_rows = job.right.rows() * Index{sizeof(T)} <= kFetchedRowBytes ? Rows : 0;
  const Index ahead_step = fetch_panel ? right_step : job.transpose_left ? depth_step : along_rows;
#pragma GCC unroll 4
  for (Index k = job.right.rows(); k > 0; --k, left += depth_step, right += right_step) {
    hwy::Prefetch(ahead);
    ahead += ahead_step;
    hn::Vec<decltype(d)> columns[Vectors];
    TANGENTIA_UNROLL
    for (int v = 0; v < Vectors; ++v) columns[v] = LoadU(d, right + v * lanes);
    TANGENTIA_UNROLL
    for (int r = 0; r < Rows; ++r) {
      const auto factor = Set(d, left[r * row_step]);
      TANGENTIA_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] = MulAdd(factor, columns[v], sums[r][v]);
    }
  }

  const View<T> out = job.out;
  const View<const T> gate = job.gate;
  const bool rectify = job.rectify;
  TANGENTIA_UNROLL
  for (int r = 0; r < Rows; ++r) {
    TANGENTIA_UNROLL
    for (int v = 0; v < Vectors; ++v) {
      auto value = sums[r][v];
      if (rectify) value = Max(Zero(d), value);
      if (gate.data()) {
        value = IfThenElseZero(Gt(LoadU(d, &gate(row + r, col + v * lanes)), Zero(d)), value);
      }
      StoreU(value, d, &out(row + r, col + v * lanes));
    }
  }
}

template <int Vectors, class T>
HWY_NOINLINE void multiply_panel(const Product<T>& job, Index col) {
  const Index rows = job.out.rows();
  Index row = 0;
  for (; row + kBlockRows <= rows; row += kBlockRows) {
    multiply_block<kBlockRows, Vectors>(job, row, col);
  }
  for (; row + 2 <= rows; row += 2) multiply_block<2, Vectors>(job, row, col);
  if (row < rows) multiply_block<1, Vectors>(job, row, col);
}

template <int Vectors, class T>
void multiply_panels(const Product<T>& job, Index col) {
  const auto lanes = static_cast<Index>(Lanes(hn::ScalableTag<T>()));
  for (; col + (Vectors - 1) * lanes < job.out.cols(); col += Vectors * lanes) {
    multiply_panel<Vectors>(job, col);
  }
  if constexpr (Vectors > 1) multiply_panels<Vectors / 2>(job, col);
}

template <class T>
void multiply(const Product<T>& job) {
  const Index depth = job.right.rows();
  const Index block = job.transpose_left ? kTransposedDepthBlock : kDepthBlock;
  for (Index first = 0; first < depth; first += block) {
    const Index count = std::min(block, depth - first);
    Product<T> part = job;
    part.right = job.right.slice(first, count);
    part.left = job.transpose_left ? job.left.slice(first, count)
                                   : job.left.block(0, first, job.left.rows(), count);
    if (first > 0) part.addend = job.out;
    if (first + count < depth) {
      part.rectify = false;
      part.gate = {};
    }
    multiply_panels<kBlockVectors>(part, 0);
  }
}
TANGENTIA_BOTH_PRECISIONS(multiply);

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {
TANGENTIA_DISPATCH(multiply, Product)
}  // namespace tangentia::simd
#endif
