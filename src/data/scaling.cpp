#include "tangentia/scaling.hpp"

#include <algorithm>
#include <cmath>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "tangentia/columns.hpp"

namespace tangentia {

Scaler::Scaler(MatrixView training, Scaling scaling)
    : scaling_(scaling),
      means_(training.cols()),
      divisors_(training.cols()),
      slack_(training.cols()) {
  require_data(training, "the data");
  if (scaling != Scaling::standard && scaling != Scaling::centered) return;
  const Index cols = training.cols();
  const auto rows = static_cast<double>(training.rows());
  // Measuring from the first row makes a constant column exactly zero. Dividing by the range keeps
  // the squares of very large and very small values finite.
  const std::span<const double> origin = training.row(0);
  Vector ranges(cols);
  for (Index i = 0; i < training.rows(); ++i) {
    for (Index j = 0; j < cols; ++j) {
      const double offset = training(i, j) - origin[j];
      means_[j] += offset;
      ranges[j] = std::max(ranges[j], std::abs(offset));
    }
  }
  if (scaling == Scaling::standard) {
    for (Index j = 0; j < cols; ++j) slack_[j] = 2 * ranges[j];
    for (const Index j : varying_columns(training)) slack_[j] = 0;
  }
  for (Index j = 0; j < cols; ++j) {
    means_[j] = origin[j] + means_[j] / rows;
    require(std::isfinite(means_[j]), "column ", j + 1, " is too large to scale");
    if (ranges[j] == 0) ranges[j] = 1;
  }
  for (Index i = 0; i < training.rows(); ++i) {
    for (Index j = 0; j < cols; ++j)
      divisors_[j] += square((training(i, j) - means_[j]) / ranges[j]);
  }
  for (Index j = 0; j < cols; ++j)
    divisors_[j] = slack_[j] > 0 ? 0 : ranges[j] * std::sqrt(divisors_[j] / rows);
  if (scaling == Scaling::centered) std::ranges::fill(divisors_, norm(divisors_) / std::sqrt(cols));
  std::ranges::replace(divisors_, 0.0, 1.0);
}

void Scaler::apply(View<double> points) const {
  require(points.cols() == std::ssize(means_), "the points have ", points.cols(),
          " columns but the training points had ", means_.size());
  if (scaling_ == Scaling::none) return;
  for (Index i = 0; i < points.rows(); ++i) {
    const std::span<double> row = points.row(i);
    if (scaling_ == Scaling::unit) {
      normalize(row);
    } else {
      for (Index j = 0; j < points.cols(); ++j) {
        const double offset = row[j] - means_[j];
        row[j] = std::abs(offset) <= slack_[j] ? 0 : offset / divisors_[j];
      }
    }
  }
}

void Scaler::restore(View<double> points) const {
  require(points.cols() == std::ssize(means_) &&
              (scaling_ == Scaling::standard || scaling_ == Scaling::centered),
          "only standard or centered scaling of the same columns can be undone");
  for (Index i = 0; i < points.rows(); ++i) {
    for (Index j = 0; j < points.cols(); ++j)
      points(i, j) = points(i, j) * divisors_[j] + means_[j];
  }
}

}  // namespace tangentia
