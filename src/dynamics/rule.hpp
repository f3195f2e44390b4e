#pragma once

#include <cmath>

#include "core/require.hpp"
#include "tangentia/learning.hpp"

// Of the options that forecasts and training runs have in common.

namespace tangentia {

inline constexpr double kAdamRate = 1e-3;

/// Full-batch gradient descent at one rate on a squared loss, which stops at its tolerance alone.
bool is_plain(const auto& options) {
  return options.optimizer == Optimizer::gd && options.loss != Loss::cross_entropy &&
         options.batch_size == 0 && options.weight_decay == 0 &&
         options.schedule == Schedule::constant && options.warmup == 0 && options.target_loss == 0;
}

/// The residual at which a squared loss has the options' target.
double residual_at_target(const auto& options, MatrixView y) {
  return std::sqrt(2 * options.target_loss / loss_weight(options.loss, y.rows(), y.cols())) /
         norm(y);
}

inline void check_descent(std::optional<double> rate, Index steps, double tolerance) {
  if (rate) require_positive(*rate, "the learning rate");
  require_within(steps, 0, kMaxSteps, "the number of steps");
  require_non_negative(tolerance, "the tolerance");
}

void check_rule(const auto& options) {
  check_descent(options.learning_rate, options.steps, options.tolerance);
  for (const Index step : options.at) require_within(step, 0, kMaxSteps, "a step of the curve");
  for (const Index step : options.snapshots)
    require_within(step, 0, kMaxSteps, "a snapshot's step");
  require_non_negative(options.target_loss, "the target loss");
  require_momentum(options.momentum);
  require(options.momentum == 0 || options.optimizer == Optimizer::gd,
          "Adam has a momentum of its own; leave the momentum out");
  require_within(options.batch_size, 0, kMaxSteps, "the batch size");
  require_non_negative(options.weight_decay, "the weight decay");
  require_within(options.warmup, 0, kMaxSteps, "the warm-up");
  require(options.schedule == Schedule::constant || options.warmup < options.steps,
          "a schedule needs steps", options.warmup > 0 ? " after the warm-up" : "", " to span");
}

}  // namespace tangentia
