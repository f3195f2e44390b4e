#pragma once

#include <algorithm>

#include "tangentia/execution.hpp"

// Without ranks, each of these treats the process as the only one.

namespace tangentia {

inline Index rank_count(const Ranks* ranks) { return ranks != nullptr ? ranks->count() : 1; }

/// Ranks take turns at a list of tasks.
inline bool is_own_task(const Ranks* ranks, Index task) {
  return ranks == nullptr || task % ranks->count() == ranks->own();
}

inline void sum_over(const Ranks* ranks, std::span<double> values) {
  if (ranks != nullptr) ranks->sum(values);
}

inline double least_over(const Ranks* ranks, double value) {
  if (ranks == nullptr) return value;
  Vector values(ranks->count());
  values[ranks->own()] = value;
  ranks->sum(values);
  return std::ranges::min(values);
}

/// Gives every rank the first one's values, however many they are.
inline Vector from_first(const Ranks* ranks, Vector values) {
  if (!is_own_task(ranks, 0)) values.clear();
  auto size = static_cast<double>(values.size());
  sum_over(ranks, {&size, 1});
  values.resize(static_cast<std::size_t>(size));
  sum_over(ranks, values);
  return values;
}

}  // namespace tangentia
