#pragma once

#include "real/watch.hpp"
#include "train/descent.hpp"

// docs/real-network.md derives the method.

namespace tangentia {

/// How boldly a run leaps. The defaults are for an effort without limit.
struct Daring {
  double plain_steps = 100;  ///< Trained before the first leap.
  double inertia = 0.1;      ///< The lag of the leaps, as a share of the steps so far, at most.
  double edge_steps = 1200;  ///< At the edge, a leap grows by one step in every so many.

  /// For a run that may take this many gradients, at this cost each.
  static Daring within(double gradients, double step_seconds);
  /// About the gradients that such a run needs for so many steps.
  [[nodiscard]] double gradients_for(double steps, double momentum, bool at_edge) const;
};

/// Lets each gradient stand for many steps of descent, by giving the weights more momentum, at the
/// rate that leaves the edge of stability where it is.
class Leaps {
 public:
  Leaps(double rate, double momentum, const Daring& daring);

  /// The move from the weights whose residuals `watch` saw last. It advances `step`.
  Stride next(const ResidualWatch& watch);

  [[nodiscard]] double step() const { return step_; }
  /// The steps that the last move stood for.
  [[nodiscard]] double span() const { return span_; }
  [[nodiscard]] bool is_leaping() const { return reach_ > own_reach_; }
  [[nodiscard]] bool has_leaped() const { return has_leaped_; }
  [[nodiscard]] bool has_reached_edge() const { return last_swing_ > 0; }
  /// The residual that real steps would dip to about now.
  [[nodiscard]] double trough(const ResidualWatch& watch) const;
  /// The uncertainty of the logarithm of the step at which a residual is reached, if the residual
  /// falls as the step to the power of minus `slope`.
  [[nodiscard]] double uncertainty(const ResidualWatch& watch, double slope) const;

 private:
  [[nodiscard]] bool is_at_edge() const;
  [[nodiscard]] double wanted_reach(const ResidualWatch& watch) const;
  double steady_swing(const ResidualWatch& watch, double memory);
  [[nodiscard]] double head_start(double slowing) const;

  double rate_;
  double momentum_;
  Daring daring_;
  /// A reach is a slow direction's speed over a swinging one's: (1 + β) / (1 - β) for momentum β.
  double own_reach_;
  double reach_;
  double lag_ = 1;
  double clock_velocity_;  ///< Of a weight whose gradient is always 1.
  double step_ = 0;
  double span_ = 0;
  bool has_leaped_ = false;
  bool has_leaped_at_edge_ = false;

  double first_swing_ = 0;  ///< The steps between which the latest spell at the edge lies.
  double last_swing_ = 0;
  double usual_log_swing_ = 0;
  double mean_excess_ = 0;  ///< Of the logarithm over its usual value.
  double excess_variance_ = 0;
  double mean_swing_ = 0;
};

}  // namespace tangentia
