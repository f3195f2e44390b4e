#pragma once

#include <memory>

#include "real/course.hpp"
#include "tangentia/differentiable.hpp"

namespace tangentia {

/// Whether gradients can stand for many steps each. Mini-batches and Adam are trained outright.
inline bool can_leap(const ForecastOptions& options, Index points) {
  return options.optimizer == Optimizer::gd &&
         (options.batch_size == 0 || options.batch_size >= points);
}

class Attempt;

/// Follows a model's training, in as many turns as its caller likes. It keeps references to all its
/// arguments. The options have one goal, and their effort sets how boldly it leaps.
class Follower {
 public:
  Follower(const DifferentiableModel& model, MatrixView y, const ForecastOptions& options,
           const Purpose& purpose, const Execution& execution);
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower();

  /// Goes on until the options have their answers. If it has spent `effort` in all, or has reached
  /// the step `pause`, the course's limit is `effort`, and it can be called again.
  const Course& advance(double effort, double pause = HUGE_VAL);

 private:
  std::function<std::unique_ptr<Attempt>()> begin_;
  std::unique_ptr<Attempt> attempt_;
  std::optional<double> astray_;  ///< The step at which the attempt's leaps went astray.
  double plain_steps_ = 0;
};

}  // namespace tangentia
