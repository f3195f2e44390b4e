#pragma once

#include <functional>
#include <optional>

#include "linalg/quadrature.hpp"
#include "tangentia/learning.hpp"

namespace tangentia {

/// How far one direction has come, for a residual that began at 1 in it.
struct Response {
  double sum = 0;
  double velocity = 0;
};

/// Steps of gradient descent with heavy-ball momentum, whose rate is per unit of eigenvalue.
struct Dynamics {
  double rate = 0;
  double momentum = 0;

  /// The rate at which slow directions move.
  [[nodiscard]] double effective_rate() const { return rate / (1 - momentum); }
  /// The steps by which the velocity lags behind the gradient.
  [[nodiscard]] double lag() const { return (1 + momentum) / (2 * (1 - momentum)); }
  /// After this many steps, every oscillation has died down to 1e-12.
  [[nodiscard]] Index transient() const;
  /// (1 - p(λ)) / λ, where p(λ) is the share of a direction's residual that `steps` steps leave.
  [[nodiscard]] double response(double eigenvalue, Index steps) const;
  /// Goes on from an earlier response, which may be that of another rate.
  void advance(double eigenvalue, Index steps, Response& response) const;
};

QuadratureRule nodes_above(const QuadratureRule& rule, double least);

/// The length of the linear model's change of weights, for a residual with this measure.
double distance_moved(const QuadratureRule& measure, const Dynamics& dynamics, Index step);

/// The norm of the residual whose initial spectral measure is `measure`. The rate must be stable.
class Decay {
 public:
  Decay(const QuadratureRule& measure, const Dynamics& dynamics);

  [[nodiscard]] double at(Index step) const;
  /// `reached` must keep holding once it does, as this norm keeps falling, after the transient.
  [[nodiscard]] std::optional<Index> first_step_where(
      const std::function<bool(Index)>& reached) const;
  [[nodiscard]] std::optional<Index> first_step_below(double level) const;
  /// From this step on, the norm stays at or below the level.
  [[nodiscard]] std::optional<Index> stays_below_from(double level) const;
  /// About the sum of at(q) over q < step; without momentum, at most 1.5 times too large.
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

  Vector transient_;         ///< The squared norm at each of its steps.
  std::vector<Mode> modes_;  ///< From there on; slowest first.
  std::vector<Knot> knots_;
};

}  // namespace tangentia
