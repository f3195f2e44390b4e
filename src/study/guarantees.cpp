#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "tangentia/bounds.hpp"

namespace tangentia {

Guarantee guarantee(double samples, double rate, double floor, double learning_rate, double delta,
                    std::optional<double> steps) {
  require(delta > 0 && delta < 0.25, "delta is ", delta, "; it must lie between 0 and 1/4");
  const double shrink = std::min(learning_rate * rate, 1.0);
  const double last = steps.value_or(std::max(1.0, std::log(samples) / -std::log1p(-shrink)));
  const double reach = square(1 / rate + learning_rate * last * floor);
  return {samples, rate, floor, last,
          32 * reach * (reach + 4 * std::log(4 * samples / delta)) / square(floor / 2)};
}

double SpectralCut::min_samples(double delta) const {
  return 256 * std::log(2 / delta) / square(gap);
}

Guarantee SpectralCut::at(double samples, double error, double learning_rate, double delta,
                          std::optional<double> steps) const {
  const double c1 =
      8 * std::sqrt(2 * std::log(2 / delta) / samples) / gap + std::numbers::sqrt2 * error;
  return guarantee(samples, 0.75 * eigenvalue, 2 * c1, learning_rate, delta, steps);
}

}  // namespace tangentia
