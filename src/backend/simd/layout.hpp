#pragma once

#include "tangentia/matrix.hpp"

namespace tangentia::simd {

/// Elements in the widest vector. Where a loop asks for padded rows, it reads and writes up to the
/// next multiple of this, so that it needs no separate code for a partial vector.
template <class T>
inline constexpr Index kPadding = 64 / sizeof(T);

/// Columns that a matrix product holds in registers at most. Narrower instruction sets divide it.
template <class T>
inline constexpr Index kPanel = 4 * kPadding<T>;

/// Rows and columns in a tile of a Gram matrix. In double precision it takes half of a 1 MiB cache.
inline constexpr Index kTile = 256;

}  // namespace tangentia::simd
