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
};

const FieldTable<ForecastResult>& forecast_fields();

}  // namespace tangentia::workflow
