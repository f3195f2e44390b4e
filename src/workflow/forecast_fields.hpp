#pragma once

#include "tangentia/verify.hpp"
#include "workflow/fields.hpp"

namespace tangentia::workflow {

struct ForecastResult : Forecast {
  double tolerance = 0;
  double accuracy = 0;
  std::optional<double> seconds{};
  std::optional<Table> frequencies{};
  std::optional<FrequencySplit> target{};
  std::optional<Part> trained{};
  std::optional<Agreement> agreement{};
  std::vector<std::string> real_lines{};
  std::optional<Part> real_part{};
};

struct RealResult : RealForecast {
  Index epoch_steps = 1;
};

const FieldTable<ForecastResult>& forecast_fields();
const FieldTable<const RealResult>& real_fields();

/// Adds both, and moves the large ones out of the result.
void add_forecast_fields(ForecastResult& result, const Request& request, Answer& answer);

}  // namespace tangentia::workflow
