#include "backend/cpu/vectors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/require.hpp"

namespace tangentia {

double norm(std::span<const double> values) {
  const double sum = dot(values, values);
  if (!(sum <= 1e-280 || sum >= 1e280)) return std::sqrt(sum);
  const double largest = largest_size(values);
  if (largest == 0 || std::isinf(largest)) return largest;
  double scaled_sum = 0;
  for (const double value : values) scaled_sum += square(value / largest);
  return largest * std::sqrt(scaled_sum);
}

double norm(MatrixView matrix) {
  if (matrix.stride() == matrix.cols()) {
    return norm(std::span(matrix.data(), matrix.rows() * matrix.cols()));
  }
  return norm(Matrix(matrix).values());
}

double largest_size(std::span<const double> values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

void scale(std::span<double> values, double factor) {
  for (double& value : values) value *= factor;
}

void weigh_columns(View<double> rows, std::span<const double> weights) {
  for (Index i = 0; i < rows.rows(); ++i)
    std::ranges::transform(rows.row(i), weights, rows.row(i).begin(), std::multiplies{});
}

double median(Vector values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

double centre(std::span<double> values) {
  const double mean =
      std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  for (double& value : values) value -= mean;
  return mean;
}

double normalize(std::span<double> values) {
  const double length = norm(values);
  if (length > 0) {
    for (double& value : values) value /= length;
  }
  return length;
}

Matrix unit_rows(MatrixView x) {
  require_data(x, "the input");
  Matrix rows(x);
  for (Index i = 0; i < x.rows(); ++i) {
    require(normalize(rows.row(i)) > 0, "row ", i + 1, " is zero, so it has no direction");
  }
  return rows;
}

double orthogonalize(MatrixView basis, std::span<double> vector) {
  double length = norm(vector);
  // A pass that cancels little leaves the vector orthogonal; otherwise a second one does.
  for (int pass = 0; pass < 2; ++pass) {
    for (Index i = 0; i < basis.rows(); ++i) {
      add_scaled(vector, -dot(basis.row(i), vector), basis.row(i));
    }
    const double before = std::exchange(length, norm(vector));
    if (length > 0.7 * before) break;
  }
  return length;
}

MatrixView independent_rows(View<double> rows) {
  // A row that keeps less than this, once the others are removed, is among them.
  constexpr double kDependent = 1e-13;
  Index rank = 0;
  for (Index i = 0; i < rows.rows(); ++i) {
    if (orthogonalize(rows.slice(0, rank), rows.row(i)) <= kDependent) continue;
    normalize(rows.row(i));
    if (rank < i) std::ranges::copy(rows.row(i), rows.row(rank).begin());
    ++rank;
  }
  return rows.slice(0, rank);
}

}  // namespace tangentia
