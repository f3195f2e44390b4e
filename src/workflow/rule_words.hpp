#pragma once

#include <cmath>

#include "tangentia/names.hpp"
#include "workflow/answer.hpp"

// Words for the way of training that the options of a forecast or of a run describe.

namespace tangentia::workflow {

std::string describe_rule(const auto& settings) {
  std::string rule = settings.optimizer == Optimizer::adam ? "Adam" : "gradient descent";
  if (settings.momentum > 0) rule += std::format(" with momentum {:g}", settings.momentum);
  if (settings.batch_size > 0) rule += std::format(" on batches of up to {}", settings.batch_size);
  if (settings.weight_decay > 0) rule += std::format(", weight decay {:g}", settings.weight_decay);
  if (settings.warmup > 0) rule += ", a warm-up of " + counted(settings.warmup, "step");
  if (settings.schedule != Schedule::constant)
    rule += std::format(", a {} schedule", name_of(settings.schedule));
  return rule;
}

/// Nothing moves once a schedule has ended.
inline bool has_ended(Index step, const ForecastOptions& settings) {
  return settings.schedule != Schedule::constant && step >= settings.steps;
}

/// What is to fall, and to which value.
struct GoalWords {
  explicit GoalWords(const ForecastOptions& settings)
      : name(settings.target_loss > 0 ? "loss" : "residual"),
        value(settings.target_loss > 0 ? settings.target_loss : settings.tolerance) {}

  const char* name;
  double value;  ///< 0 if there is no goal.
};

/// Such as "12.5 epochs".
inline std::string epochs_of(double epochs) {
  return epochs >= 99.5 || epochs == 1 ? counted(std::llround(epochs), "epoch")
                                       : std::format("{:.3g} epochs", epochs);
}

inline std::string epochs_of(Index steps, Index epoch_steps) {
  return epochs_of(static_cast<double>(steps) / static_cast<double>(epoch_steps));
}

}  // namespace tangentia::workflow
