#pragma once

#include "problem.hpp"

namespace tangentia::cli {

/// Adds what each frequency of the target will take. `samples` is absent for infinitely many.
void describe_frequencies(const Network& network, const SphereData& data,
                          std::optional<Index> samples, const Forecast& result,
                          ForecastOptions settings, std::optional<Index> max_frequency,
                          Answer& answer);

}  // namespace tangentia::cli
