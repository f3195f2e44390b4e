#pragma once

#include "tangentia/sweep.hpp"

namespace tangentia {

/// As `sweep`, with each run's steps found by leaps. Its runs have no forecast and no distance.
Sweep leaping_sweep(const Network& network, const SweepData& data, const SweepOptions& options,
                    const Execution& execution);

}  // namespace tangentia
