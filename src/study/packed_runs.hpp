#pragma once

#include <vector>

#include "tangentia/sweep.hpp"

// A sweep's runs as plain numbers, to be kept or sent.

namespace tangentia {

inline constexpr std::size_t kRunFields = 7;

inline Vector pack_runs(std::span<const SweepRun> runs) {
  Vector values;
  for (const SweepRun& run : runs) {
    for (const Index field : {run.frequency, run.repeat, static_cast<Index>(run.stop), run.steps,
                              run.forecast_steps.value_or(-1), Index{run.unstable}}) {
      values.push_back(static_cast<double>(field));
    }
    values.push_back(run.distance);
  }
  return values;
}

inline std::vector<SweepRun> unpack_runs(const Vector& values) {
  std::vector<SweepRun> runs;
  for (std::size_t first = 0; first + kRunFields <= values.size(); first += kRunFields) {
    const auto whole = [&](int field) { return static_cast<Index>(values[first + field]); };
    runs.push_back({whole(0), whole(1), static_cast<StopReason>(whole(2)), whole(3),
                    whole(4) < 0 ? std::nullopt : std::optional(whole(4)), whole(5) != 0,
                    values[first + 6]});
  }
  return runs;
}

}  // namespace tangentia
