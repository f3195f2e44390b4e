#pragma once

#include <functional>
#include <optional>

#include "spectral/quadrature.hpp"
#include "tangentia/learning.hpp"

namespace tangentia {

/// The first step up to `last` at which `reached` holds, given that it then keeps holding.
std::optional<Index> first_step_where(const std::function<bool(Index)>& reached,
                                      Index last = kMaxSteps);

/// The norm of (I - rate · A)^s r, where `measure` is the spectral measure of r.
/// The rate must be stable, so that the norm never grows.
class Decay {
 public:
  Decay(const Rule& measure, double rate);

  [[nodiscard]] double at(Index step) const;
  [[nodiscard]] std::optional<Index> first_step_below(double level) const;
  /// An upper bound on the sum of at(q) over q < step, at most 1.5 times too large.
  [[nodiscard]] double accumulated(Index step) const;

 private:
  struct Mode {
    double log_factor;  ///< Of the squared norm, for one step.
    double weight;
  };
  struct Knot {
    Index step;
    double value;
    double sum;
  };

  std::vector<Mode> modes_;  ///< Slowest first.
  std::vector<Knot> knots_;
};

}  // namespace tangentia
