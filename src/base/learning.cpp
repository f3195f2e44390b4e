#include "tangentia/learning.hpp"

#include <cmath>

namespace tangentia {

double loss_weight(Loss loss, Index points, Index outputs) {
  if (loss == Loss::half_sse) return 1;
  if (loss == Loss::mse) return 2 / static_cast<double>(points * outputs);
  return 1 / static_cast<double>(points);
}

std::vector<Index> log_spaced_steps(Index last) {
  std::vector<Index> steps{0};
  for (int tenth = 0; steps.back() < last; ++tenth) {
    const Index step = std::min<Index>(std::llround(std::pow(10.0, tenth / 10.0)), last);
    if (step > steps.back()) steps.push_back(step);
  }
  return steps;
}

}  // namespace tangentia
