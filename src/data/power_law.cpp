#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "backend/cpu/vectors.hpp"
#include "tangentia/power_law.hpp"

namespace tangentia {
namespace {

// P(|T| < √freedom · tan angle) for Student's T; Abramowitz and Stegun 26.7.3 and 26.7.4.
double student_mass(double angle, Index freedom) {
  const bool odd = freedom % 2 == 1;
  double sum = 0;
  double term = odd ? std::cos(angle) : 1;
  for (Index power = odd ? 1 : 0; power <= freedom - 2; power += 2) {
    sum += term;
    term *=
        square(std::cos(angle)) * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return odd ? 2 * std::numbers::inv_pi * (angle + std::sin(angle) * sum) : std::sin(angle) * sum;
}

double student_95(Index freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int halving = 0; halving < 50; ++halving) {
    const double middle = std::midpoint(low, high);
    (student_mass(middle, freedom) < 0.95 ? low : high) = middle;
  }
  return std::sqrt(freedom) * std::tan(low);
}

}  // namespace

std::optional<Line> fit_line(Vector x, Vector y) {
  if (x.empty() || x.size() != y.size() || std::ranges::min(x) == std::ranges::max(x))
    return std::nullopt;
  const double mean_x = centre(x);
  const double mean_y = centre(y);
  Line line{.slope = dot(x, y) / dot(x, x)};
  line.intercept = mean_y - line.slope * mean_x;
  if (const Index freedom = std::ssize(x) - 2; freedom > 0) {
    add_scaled(y, -line.slope, x);
    line.margin = student_95(freedom) * norm(y) / norm(x) / std::sqrt(freedom);
  }
  return line;
}

std::optional<PowerLaw> fit_power_law(std::span<const double> x, std::span<const double> y) {
  Vector log_x;
  Vector log_y;
  for (std::size_t i = 0; i < std::min(x.size(), y.size()); ++i) {
    if (!(x[i] > 0 && y[i] > 0)) continue;
    log_x.push_back(std::log(x[i]));
    log_y.push_back(std::log(y[i]));
  }
  const std::optional<Line> line = fit_line(log_x, log_y);
  if (!line) return std::nullopt;
  return PowerLaw{line->slope, std::exp(line->intercept), line->margin, std::ssize(log_x),
                  std::exp(std::ranges::min(log_x))};
}

}  // namespace tangentia
