#include "tangentia/chart.hpp"

#include <algorithm>
#include <cmath>

namespace tangentia {

void Series::add(double at, double value) {
  x.push_back(at);
  y.push_back(value);
}

void Series::add(double at, double value, double error) {
  add(at, value);
  low.push_back(value - error);
  high.push_back(value + error);
}

bool is_drawn(const Chart& chart, double x, double y) {
  return std::isfinite(x + y) && (!chart.x.log || x > 0) && (!chart.y.log || y > 0);
}

std::pair<double, double> extent(const Chart& chart, Vector Series::* values) {
  std::pair range{HUGE_VAL, -HUGE_VAL};
  for (const Series& series : chart.series) {
    for (std::size_t i = 0; i < series.x.size(); ++i) {
      if (!is_drawn(chart, series.x[i], series.y[i])) continue;
      range = {std::min(range.first, (series.*values)[i]),
               std::max(range.second, (series.*values)[i])};
    }
  }
  return range.first <= range.second ? range : std::pair(1.0, 1.0);
}

}  // namespace tangentia
