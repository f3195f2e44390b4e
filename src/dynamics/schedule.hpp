#pragma once

#include <optional>

#include "tangentia/learning.hpp"

namespace tangentia {

/// The share of the learning rate that each step takes. Steps count from 0, and may be fractions.
class RateSchedule {
 public:
  /// From the options of a forecast or of a run.
  explicit RateSchedule(const auto& options)
      : shape_(options.schedule),
        warmup_(static_cast<double>(options.warmup)),
        span_(static_cast<double>(options.steps - options.warmup)) {}

  [[nodiscard]] double share(double step) const;
  /// The sum of the shares of all earlier steps: so many steps at the full rate go as far.
  [[nodiscard]] double elapsed(double step) const;
  [[nodiscard]] double mean_share(double from, double to) const {
    return to - from == 1 ? share(from) : (elapsed(to) - elapsed(from)) / (to - from);
  }
  /// The inverse of `elapsed`. Nothing if the rate is zero before then.
  [[nodiscard]] std::optional<double> step_after(double time) const;

 private:
  Schedule shape_;
  double warmup_;
  double span_;
};

}  // namespace tangentia
