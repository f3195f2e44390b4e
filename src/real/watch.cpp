#include "real/watch.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/vectors.hpp"

namespace tangentia {
namespace {

// Means over this share of the steps so far hide the swing and the noise of a ReLU's kinks.
constexpr double kWindowShare = 0.1;

}  // namespace

void ResidualWatch::see(std::span<const double> residuals, double step, double span) {
  if (last_.empty()) {
    last_.assign_range(residuals);
    before_ = last_;
    sum_.resize(last_.size());
  }
  const double unit = square(target_norm_);
  whole_ = dot(residuals, residuals) / unit;
  add_scaled(before_, 1, residuals);
  add_scaled(before_, 2, last_);
  centre_ = dot(before_, before_) / (16 * unit);
  add_scaled(before_, -4, last_);
  swing_ = dot(before_, before_) / (16 * unit);
  std::swap(before_, last_);
  last_.assign_range(residuals);

  add_scaled(sum_, span, residuals);
  summed_steps_ += span;
  if (summed_steps_ > kWindowShare * step) close_window(step);
}

void ResidualWatch::close_window(double step) {
  scale(sum_, 1 / summed_steps_);
  windows_.push_back({std::exchange(sum_, Vector(last_.size())), step - summed_steps_ / 2});
  summed_steps_ = 0;
  if (windows_.size() < 3) return;
  const Window& first = windows_[0];
  const Window& middle = windows_[1];
  const Window& last = windows_[2];
  double speed = 0;
  double change = 0;
  double fall = 0;
  double lost_fall = 0;
  for (std::size_t i = 0; i < sum_.size(); ++i) {
    const double early = (middle.mean[i] - first.mean[i]) / (middle.step - first.step);
    const double late = (last.mean[i] - middle.mean[i]) / (last.step - middle.step);
    speed += square((early + late) / 2);
    change += square(late - early);
    fall -= middle.mean[i] * (early + late) / 2;
    lost_fall += middle.mean[i] * (late - early);
  }
  const double between = (last.step - first.step) / 2;
  slowing_ = fall > 0 ? lost_fall / fall / between : 0;
  turning_steps_ = change > 0 ? between * std::sqrt(speed / change) : step;
  windows_.pop_front();
}

}  // namespace tangentia
