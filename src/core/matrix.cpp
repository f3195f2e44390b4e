#include "tangentia/matrix.hpp"

#include <algorithm>

#include "core/require.hpp"
#include "tangentia/execution.hpp"

namespace tangentia {

Matrix Matrix::uninitialized(Index rows, Index cols) {
  require(rows >= 0 && cols >= 0, "a matrix cannot be ", rows, " x ", cols);
  const double bytes = 8.0 * static_cast<double>(rows) * static_cast<double>(cols);
  if (bytes > 1e7) {
    require_memory(bytes, "a " + std::to_string(rows) + " x " + std::to_string(cols) + " matrix");
  }
  Matrix matrix;
  matrix.rows_ = rows;
  matrix.cols_ = cols;
  matrix.values_.resize(rows * cols);
  return matrix;
}

Matrix::Matrix(Index rows, Index cols) : Matrix(uninitialized(rows, cols)) {
  std::ranges::fill(values_, 0.0);
}

Matrix::Matrix(std::initializer_list<std::initializer_list<double>> rows)
    : Matrix(std::ssize(rows), rows.size() == 0 ? 0 : std::ssize(*rows.begin())) {
  double* next = data();
  for (const auto& values : rows) {
    require(std::ssize(values) == cols_, "the rows of a matrix must have the same length");
    next = std::ranges::copy(values, next).out;
  }
}

Matrix::Matrix(MatrixView source) : Matrix(uninitialized(source.rows(), source.cols())) {
  for (Index i = 0; i < rows_; ++i) std::ranges::copy(source.row(i), row(i).begin());
}

Matrix Matrix::column(std::span<const double> values) {
  return Matrix(MatrixView(values.data(), std::ssize(values), 1));
}

Matrix transposed(MatrixView matrix) {
  Matrix result = Matrix::uninitialized(matrix.cols(), matrix.rows());
  for (Index i = 0; i < matrix.rows(); ++i) {
    for (Index j = 0; j < matrix.cols(); ++j) result(j, i) = matrix(i, j);
  }
  return result;
}

Matrix stacked(const Matrix& top, const Matrix& bottom) {
  require(top.cols() == bottom.cols(), "stacked matrices must have the same columns");
  Matrix both = Matrix::uninitialized(top.rows() + bottom.rows(), top.cols());
  std::ranges::copy(bottom.values(), std::ranges::copy(top.values(), both.data()).out);
  return both;
}

Matrix select_columns(MatrixView matrix, std::span<const Index> cols) {
  for (const Index col : cols) require_within(col, 0, matrix.cols() - 1, "a selected column");
  Matrix result = Matrix::uninitialized(matrix.rows(), std::ssize(cols));
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index j = 0; j < result.cols(); ++j) result(i, j) = matrix(i, cols[j]);
  }
  return result;
}

Matrix select_rows(MatrixView matrix, std::span<const Index> rows) {
  Matrix result = Matrix::uninitialized(std::ssize(rows), matrix.cols());
  for (Index i = 0; i < result.rows(); ++i) {
    require_within(rows[i], 0, matrix.rows() - 1, "a selected row");
    std::ranges::copy(matrix.row(rows[i]), result.row(i).begin());
  }
  return result;
}

}  // namespace tangentia
