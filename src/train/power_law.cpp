#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/vectors.hpp"
#include "tangentia/sweep.hpp"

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

std::optional<PowerLaw> fit_power_law(std::span<const double> x, std::span<const double> y) {
  Vector log_x;
  Vector log_y;
  for (std::size_t i = 0; i < std::min(x.size(), y.size()); ++i) {
    if (!(x[i] > 0 && y[i] > 0)) continue;
    log_x.push_back(std::log(x[i]));
    log_y.push_back(std::log(y[i]));
  }
  if (log_x.empty() || std::ranges::min(log_x) == std::ranges::max(log_x)) return std::nullopt;
  const double mean_x = centre(log_x);
  const double mean_y = centre(log_y);
  PowerLaw law{.exponent = dot(log_x, log_y) / dot(log_x, log_x), .points = std::ssize(log_x)};
  law.factor = std::exp(mean_y - law.exponent * mean_x);
  if (const Index freedom = law.points - 2; freedom > 0) {
    add_scaled(log_y, -law.exponent, log_x);
    law.margin = student_95(freedom) * norm(log_y) / norm(log_x) / std::sqrt(freedom);
  }
  return law;
}

}  // namespace tangentia
