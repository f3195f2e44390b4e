#pragma once

#include "real/real.hpp"

namespace tangentia {

/// A real run that has not begun, and the forecast that it fills in.
struct Entrant {
  std::unique_ptr<RealRun> run;
  const Forecast* forecast;
  Index network;  ///< The same for runs that differ only in how they train.
};

/// Shares the effort so that the run with the best stop within `steps` gets far. The likeliest come
/// first. Those that are never begun get no `real`. Throws `Cancelled` if cancelled.
void race(std::span<const Entrant> entrants, Index steps, double effort,
          const Execution& execution);

}  // namespace tangentia
