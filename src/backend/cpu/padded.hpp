#pragma once

#include <algorithm>

#include "backend/cpu/vectors.hpp"
#include "backend/simd/layout.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia {

/// Copies between views of one shape, and of any precision.
template <class From, class To>
void convert(View<From> source, View<To> target) {
  for (Index i = 0; i < source.rows(); ++i) {
    for (Index j = 0; j < source.cols(); ++j) target(i, j) = static_cast<To>(source(i, j));
  }
}

/// A zeroed matrix whose rows the vector loops may read and write in whole vectors.
template <class T>
class Padded {
 public:
  Padded() = default;
  Padded(Index rows, Index cols)
      : rows_(rows), cols_(cols), stride_(stride_for(cols)), values_(rows * stride_, T{0}) {}

  template <class U>
  explicit Padded(View<const U> source) : Padded(source.rows(), source.cols()) {
    convert(source, view());
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index stride() const { return stride_; }
  [[nodiscard]] T* row(Index row) { return values_.data() + row * stride_; }
  [[nodiscard]] const T* row(Index row) const { return values_.data() + row * stride_; }
  T& operator()(Index row, Index col) { return values_[row * stride_ + col]; }
  T operator()(Index row, Index col) const { return values_[row * stride_ + col]; }
  [[nodiscard]] View<T> view() { return {values_.data(), rows_, cols_, stride_}; }
  [[nodiscard]] View<const T> view() const { return {values_.data(), rows_, cols_, stride_}; }
  void clear() { std::ranges::fill(values_, T{0}); }

 private:
  // Rows that are a multiple of 512 bytes apart would share a few cache sets.
  static Index stride_for(Index cols) {
    const Index stride = round_up(cols, simd::kPadding<T>);
    return stride % (8 * simd::kPadding<T>) == 0 ? stride + simd::kPadding<T> : stride;
  }

  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
  detail::Storage<T> values_;
};

}  // namespace tangentia
