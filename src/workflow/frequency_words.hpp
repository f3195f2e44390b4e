#pragma once

#include "workflow/forecast_fields.hpp"

namespace tangentia::workflow {

/// Adds the forecast by frequency to the answer and to the result. `samples` is the number of
/// points, if it is finite.
void describe_frequencies(const Request& request, const SphereData& data,
                          std::optional<Index> samples, ForecastOptions settings,
                          ForecastResult& result, Answer& answer);

}  // namespace tangentia::workflow
