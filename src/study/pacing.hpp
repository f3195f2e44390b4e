#pragma once

#include "real/real.hpp"
#include "tangentia/tune.hpp"

namespace tangentia {

/// Gives each candidate, which has its kernel's answer, the real steps to the target loss. Runs
/// share the options' effort. Throws `Cancelled` if cancelled.
void find_paces(std::span<const Subject> subjects, std::span<Candidate> candidates, MatrixView y,
                const std::function<ForecastOptions(const Candidate&)>& options_of,
                const Execution& execution);

}  // namespace tangentia
