#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <span>

#include "tangentia/matrix.hpp"

namespace tangentia {

/// Each use of a seed draws from a stream of its own, so that one does not shift another.
enum class Stream : std::uint32_t {
  solver,
  weights,
  points,
  rotation,
  target,
  label_noise,
  batches,
  holdout,
  repeats,
  encoding,
};

/// The standard's distributions differ between libraries; these depend on the seed alone.
class Random {
 public:
  Random(std::uint64_t seed, Stream stream, std::uint32_t part = 0);

  std::uint64_t bits() { return engine_(); }
  /// In [0, 1).
  double uniform() { return static_cast<double>(engine_() >> 11U) * 0x1p-53; }
  /// In [0, count).
  Index below(Index count) { return static_cast<Index>(uniform() * static_cast<double>(count)); }
  double normal();
  void fill_normal(std::span<double> values);
  void shuffle(std::span<Index> values);
  /// `size` different numbers below `count`, rising.
  std::vector<Index> subset(Index count, Index size);

 private:
  std::mt19937_64 engine_;
  std::optional<double> spare_normal_;
};

/// All rows, or a fixed random choice of `most` of them.
Matrix sample_rows(MatrixView x, Index most);

}  // namespace tangentia
