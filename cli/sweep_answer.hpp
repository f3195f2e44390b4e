#pragma once

#include "answer.hpp"
#include "tangentia/sweep.hpp"

namespace tangentia::cli {

/// Runs the sweep, from and into a checkpoint of these `settings`, and says so in the notes.
Sweep sweep_with_checkpoint(const Network& network, const SweepData& data, SweepOptions options,
                            const std::string& path, const Json& settings,
                            const Execution& execution, Answer& answer);

/// Sets the keys PREFIXexponent and PREFIXinterval.
void put_law(Json& json, const std::string& prefix, const std::optional<PowerLaw>& law);

/// Such as "k^1.93 (95% interval 1.88 to 1.98)".
std::string describe_law(const PowerLaw& law);

/// Adds the lines, the table and the JSON.
void describe_sweep(const Sweep& result, const Network& network, const SweepOptions& settings,
                    Answer& answer);

}  // namespace tangentia::cli
