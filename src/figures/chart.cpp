#include "tangentia/chart.hpp"

#include <algorithm>
#include <cmath>

namespace tangentia {
namespace {

// Takes values to [0, 1] along an axis.
class Ruler {
 public:
  Ruler(const Chart& chart, const Axis& axis, Vector Series::* values)
      : log_(axis.log),
        low_(mapped(axis.min.value_or(extent(chart, values).first))),
        high_(mapped(axis.max.value_or(extent(chart, values).second))) {}
  double operator()(double value) const { return (mapped(value) - low_) / (high_ - low_); }

 private:
  [[nodiscard]] double mapped(double value) const { return log_ ? std::log(value) : value; }

  bool log_;
  double low_;
  double high_;
};

}  // namespace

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

Corner free_corner(const Chart& chart) {
  const Ruler across(chart, chart.x, &Series::x);
  const Ruler up(chart, chart.y, &Series::y);
  const auto crowding = [&](Corner corner) {
    double sum = 0;
    for (const Series& series : chart.series) {
      for (std::size_t i = 0; i < series.x.size(); ++i) {
        if (!is_drawn(chart, series.x[i], series.y[i])) continue;
        const double side = corner.right ? 1 - across(series.x[i]) : across(series.x[i]);
        const double height = up(series.y[i]);
        const double level = corner.top ? 1 - height : series.mark == Mark::bars ? 0 : height;
        if (side < 0.5 && level < 0.4)
          sum += (0.5 - side) * (0.4 - level) / static_cast<double>(series.x.size());
      }
    }
    return sum;
  };
  constexpr Corner kCorners[] = {{true, true}, {false, true}, {false, false}, {true, false}};
  return *std::ranges::min_element(kCorners, {}, crowding);
}

}  // namespace tangentia
