#pragma once

#include <optional>
#include <span>

#include "tangentia/matrix.hpp"

namespace tangentia {

/// y ≈ intercept + slope · x, by least squares.
struct Line {
  double slope = 0;
  double intercept = 0;
  std::optional<double> margin;  ///< Half of the slope's 95% interval. Needs three points.
};

/// Needs two distinct x.
[[nodiscard]] std::optional<Line> fit_line(Vector x, Vector y);

/// y ≈ factor · x^exponent, by least squares on the logarithms.
struct PowerLaw {
  double exponent = 0;
  double factor = 0;
  std::optional<double> margin;  ///< As in `Line`.
  Index points = 0;
  double first = 0;  ///< The least x that was fitted.
};

/// Leaves out pairs that are not positive.
[[nodiscard]] std::optional<PowerLaw> fit_power_law(std::span<const double> x,
                                                    std::span<const double> y);

}  // namespace tangentia
