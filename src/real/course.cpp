#include "real/course.hpp"

namespace tangentia {

Course::Sample Course::at(double step) const {
  return interpolated(
      samples, step,
      {&Sample::residual, &Sample::least, &Sample::loss, &Sample::accuracy, &Sample::error});
}

double Course::slope() const {
  constexpr double kFlattest = 0.02;
  const double fall = at(last_step() / 2).least / samples.back().least;
  return fall > 1 ? std::max(std::log2(fall), kFlattest) : kFlattest;
}

}  // namespace tangentia
