#include "dynamics/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tangentia {

double RateSchedule::share(double step) const {
  if (step < warmup_) return std::min((step + 1) / warmup_, 1.0);
  if (shape_ == Schedule::constant) return 1;
  if (step - warmup_ >= span_) return 0;
  const double done = (step - warmup_) / span_;
  return shape_ == Schedule::linear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2;
}

double RateSchedule::elapsed(double step) const {
  if (step < warmup_) return step * (step + 1) / (2 * warmup_);
  const double rising = warmup_ > 0 ? (warmup_ + 1) / 2 : 0;
  if (shape_ == Schedule::constant) return rising + step - warmup_;
  if (span_ <= 0) return rising;
  const double taken = std::min(step - warmup_, span_);
  if (shape_ == Schedule::linear) return rising + taken * (1 - (taken - 1) / (2 * span_));
  const double angle = std::numbers::pi / (2 * span_);
  return rising +
         (taken + std::sin(taken * angle) * std::cos((taken - 1) * angle) / std::sin(angle)) / 2;
}

std::optional<double> RateSchedule::step_after(double time) const {
  if (shape_ == Schedule::constant && time >= elapsed(warmup_))
    return time - elapsed(warmup_) + warmup_;
  double late = warmup_ + (shape_ == Schedule::constant ? 0 : span_);
  if (elapsed(late) < time) return std::nullopt;
  double early = 0;
  for (int halving = 0; halving < 64; ++halving) {
    const double middle = (early + late) / 2;
    (elapsed(middle) < time ? early : late) = middle;
  }
  return late;
}

}  // namespace tangentia
