#pragma once

#include <deque>

#include "tangentia/matrix.hpp"

namespace tangentia {

/// Splits the residuals of a run into a centre, which moves slowly, and a swing about it, which
/// changes its sign at every gradient. Descent swings at the edge of stability.
class ResidualWatch {
 public:
  explicit ResidualWatch(double target_norm) : target_norm_(target_norm) {}

  /// Takes the residuals at this step, of which the last leap covered `span`.
  void see(std::span<const double> residuals, double step, double span);

  /// These three are squared norms, relative to the target's.
  [[nodiscard]] double whole() const { return whole_; }
  [[nodiscard]] double centre() const { return centre_; }
  [[nodiscard]] double swing() const { return swing_; }
  /// The steps in which the centre's velocity changes by its own size.
  [[nodiscard]] double turning_steps() const { return turning_steps_; }
  /// The share by which the velocity towards zero shrinks in one step.
  [[nodiscard]] double slowing() const { return slowing_; }

 private:
  struct Window {
    Vector mean;
    double step = 0;
  };

  void close_window(double step);

  double target_norm_;
  double whole_ = 0;
  double centre_ = 0;
  double swing_ = 0;
  double turning_steps_ = 0;
  double slowing_ = 0;
  Vector last_;
  Vector before_;
  Vector sum_;  ///< Over the open window, weighted by the spans.
  double summed_steps_ = 0;
  std::deque<Window> windows_;
};

}  // namespace tangentia
