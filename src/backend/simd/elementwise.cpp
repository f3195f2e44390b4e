#include "backend/simd/elementwise.hpp"

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/elementwise.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

enum class Operation { add, times, add_product, gate };

template <Operation Does, class T>
HWY_INLINE void combine(const Entrywise<T> job) {
  const hn::ScalableTag<T> d;
  for (Index row = 0; row < job.out.rows(); ++row) {
    for (Index col = 0; col < job.out.cols(); col += Lanes(d)) {
      const auto first = LoadU(d, &job.first(row, col));
      const auto second = LoadU(d, &job.second(row, col));
      T* out = &job.out(row, col);
      if (Does == Operation::add) StoreU(Add(first, second), d, out);
      if (Does == Operation::times) StoreU(Mul(first, second), d, out);
      if (Does == Operation::add_product) StoreU(MulAdd(first, second, LoadU(d, out)), d, out);
      if (Does == Operation::gate) StoreU(IfThenElseZero(Gt(second, Zero(d)), first), d, out);
    }
  }
}

template <class T>
void add(const Entrywise<T>& job) {
  combine<Operation::add>(job);
}
TANGENTIA_BOTH_PRECISIONS(add);

template <class T>
void times(const Entrywise<T>& job) {
  combine<Operation::times>(job);
}
TANGENTIA_BOTH_PRECISIONS(times);

template <class T>
void add_product(const Entrywise<T>& job) {
  combine<Operation::add_product>(job);
}
TANGENTIA_BOTH_PRECISIONS(add_product);

template <class T>
void gate(const Entrywise<T>& job) {
  combine<Operation::gate>(job);
}
TANGENTIA_BOTH_PRECISIONS(gate);

// Taking the even and then the odd entries of a square block, log₂(lanes) times, transposes it.
template <class T>
HWY_INLINE void transpose_block(const Transposition<T>& job, Index row, Index col) {
  const hn::ScalableTag<T> d;
  constexpr int kLanes = MaxLanes(d);
  hn::Vec<decltype(d)> rows[kLanes];
  TANGENTIA_UNROLL
  for (int i = 0; i < kLanes; ++i) rows[i] = LoadU(d, &job.in(row + i, col));
#if HWY_TARGET != HWY_SCALAR
  TANGENTIA_UNROLL
  for (int span = 1; span < kLanes; span *= 2) {
    hn::Vec<decltype(d)> sorted[kLanes];
    TANGENTIA_UNROLL
    for (int i = 0; i < kLanes / 2; ++i) {
      sorted[i] = ConcatEven(d, rows[2 * i + 1], rows[2 * i]);
      sorted[kLanes / 2 + i] = ConcatOdd(d, rows[2 * i + 1], rows[2 * i]);
    }
    TANGENTIA_UNROLL
    for (int i = 0; i < kLanes; ++i) rows[i] = sorted[i];
  }
#endif
  TANGENTIA_UNROLL
  for (int i = 0; i < kLanes; ++i) StoreU(rows[i], d, &job.out(col + i, row));
}

template <class T>
void transpose(const Transposition<T>& shared) {
  const Transposition<T> job = shared;
  const auto lanes = static_cast<Index>(Lanes(hn::ScalableTag<T>()));
  const Index rows = job.in.rows() / lanes * lanes;
  const Index cols = job.in.cols() / lanes * lanes;
  for (Index col = 0; col < cols; col += lanes) {
    for (Index row = 0; row < rows; row += lanes) transpose_block(job, row, col);
  }
  for (Index row = 0; row < job.in.rows(); ++row) {
    for (Index col = row < rows ? cols : 0; col < job.in.cols(); ++col) {
      job.out(col, row) = job.in(row, col);
    }
  }
}
TANGENTIA_BOTH_PRECISIONS(transpose);

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {
TANGENTIA_DISPATCH(add, Entrywise)
TANGENTIA_DISPATCH(times, Entrywise)
TANGENTIA_DISPATCH(add_product, Entrywise)
TANGENTIA_DISPATCH(gate, Entrywise)
TANGENTIA_DISPATCH(transpose, Transposition)
}  // namespace tangentia::simd
#endif
