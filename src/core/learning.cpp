#include "tangentia/learning.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/require.hpp"

namespace tangentia {

double loss_weight(Loss loss, Index points, Index outputs) {
  if (loss == Loss::half_sse) return 1;
  if (loss == Loss::mse) return 2 / static_cast<double>(points * outputs);
  return 1 / static_cast<double>(points);
}

double default_pull(double top, double fitted_top, double momentum) {
  return fitted_top > 2 * top ? 2 / fitted_top * std::sqrt(1 - momentum) : (1 + momentum) / top;
}

bool holds_classes(MatrixView y) {
  if (y.rows() == 0 || y.cols() < 2) return false;
  const auto [off, on] = std::ranges::minmax(y.row(0));
  const auto is_marked = [&](Index i) {
    return std::ranges::count(y.row(i), on) == 1 &&
           std::ranges::count(y.row(i), off) == y.cols() - 1;
  };
  const auto is_probabilities = [&](Index i) {
    return std::ranges::min(y.row(i)) >= 0 &&
           std::abs(std::ranges::fold_left(y.row(i), -1.0, std::plus{})) < 0.01;
  };
  const auto rows = std::views::iota(Index{0}, y.rows());
  return std::ranges::all_of(rows, is_marked) || std::ranges::all_of(rows, is_probabilities);
}

double accuracy(MatrixView predictions, MatrixView y) {
  require(y.rows() > 0 && predictions.rows() == y.rows() && predictions.cols() == y.cols(),
          "the predictions must have the shape of the target");
  const auto largest = [](std::span<const double> row) {
    return std::ranges::max_element(row) - row.begin();
  };
  double right = 0;
  for (Index i = 0; i < y.rows(); ++i) right += largest(predictions.row(i)) == largest(y.row(i));
  return right / static_cast<double>(y.rows());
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
