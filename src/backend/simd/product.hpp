#pragma once

#include "backend/simd/layout.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia::simd {

/// Rows that the product works on at once. Other row counts leave a slower remainder.
inline constexpr int kProductRows = 6;

/// out = gate ∘ relu(left · right + addend), on one thread. All but `left` need padded rows.
/// Each entry is summed in the same order wherever it lies in `out`.
template <class T>
struct Product {
  View<T> out;
  View<const T> left;
  View<const T> right;
  bool transpose_left = false;
  View<const T> addend{};  ///< May be absent or `out` itself. A stride of 0 repeats one row.
  bool rectify = false;
  View<const T> gate{};  ///< If present, zeroes the entries where it is not positive.
};

void multiply(const Product<float>& job);
void multiply(const Product<double>& job);

}  // namespace tangentia::simd
