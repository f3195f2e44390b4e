#pragma once

#include <cstddef>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace tangentia {

/// Sizes, positions and step counts.
using Index = std::ptrdiff_t;
using Vector = std::vector<double>;

namespace detail {

void* allocate_bytes(std::size_t size);
void free_bytes(void* memory) noexcept;

/// Aligned storage that is left uninitialised, so that the thread that fills a page touches it
/// first.
template <class T>
struct Allocator {
  using value_type = T;
  Allocator() = default;
  template <class U>
  explicit Allocator(const Allocator<U>& /*other*/) noexcept {}
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_bytes(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { free_bytes(memory); }
  template <class U>
  void construct(U* /*place*/) noexcept {}
  bool operator==(const Allocator&) const = default;
};

template <class T>
using Storage = std::vector<T, Allocator<T>>;

}  // namespace detail

/// A borrowed matrix whose rows are contiguous and `stride` elements apart.
template <class T>
class View {
 public:
  View() = default;
  View(T* data, Index rows, Index cols) : View(data, rows, cols, cols) {}
  View(T* data, Index rows, Index cols, Index stride)
      : data_(data), rows_(rows), cols_(cols), stride_(stride) {}
  template <class U>
    requires std::is_same_v<const U, T>
  View(View<U> other) : View(other.data(), other.rows(), other.cols(), other.stride()) {}

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index stride() const { return stride_; }
  T& operator()(Index row, Index col) const { return data_[row * stride_ + col]; }
  [[nodiscard]] std::span<T> row(Index row) const {
    return {data_ + row * stride_, static_cast<std::size_t>(cols_)};
  }
  [[nodiscard]] View block(Index row, Index col, Index rows, Index cols) const {
    return {data_ + row * stride_ + col, rows, cols, stride_};
  }
  [[nodiscard]] View slice(Index first_row, Index rows) const {
    return block(first_row, 0, rows, cols_);
  }

 private:
  T* data_ = nullptr;
  Index rows_ = 0;
  Index cols_ = 0;
  Index stride_ = 0;
};

using MatrixView = View<const double>;

/// A dense row-major matrix. Data sets have one point in each row.
class Matrix {
 public:
  Matrix() = default;
  /// Filled with zeros.
  Matrix(Index rows, Index cols);
  Matrix(std::initializer_list<std::initializer_list<double>> rows);
  explicit Matrix(MatrixView source);
  [[nodiscard]] static Matrix uninitialized(Index rows, Index cols);
  /// One column that holds `values`.
  [[nodiscard]] static Matrix column(std::span<const double> values);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index size() const { return rows_ * cols_; }
  [[nodiscard]] double* data() { return values_.data(); }
  [[nodiscard]] const double* data() const { return values_.data(); }
  [[nodiscard]] std::span<double> values() { return values_; }
  [[nodiscard]] std::span<const double> values() const { return values_; }
  double& operator()(Index row, Index col) { return values_[row * cols_ + col]; }
  double operator()(Index row, Index col) const { return values_[row * cols_ + col]; }
  [[nodiscard]] std::span<double> row(Index row) { return view().row(row); }
  [[nodiscard]] std::span<const double> row(Index row) const { return view().row(row); }
  [[nodiscard]] View<double> view() { return {data(), rows_, cols_}; }
  [[nodiscard]] MatrixView view() const { return {data(), rows_, cols_}; }
  operator MatrixView() const { return view(); }
  bool operator==(const Matrix&) const = default;

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  detail::Storage<double> values_;
};

/// The Euclidean norm, right also where the squares overflow or underflow.
[[nodiscard]] double norm(std::span<const double> values);
/// The Frobenius norm.
[[nodiscard]] double norm(MatrixView matrix);
[[nodiscard]] double largest_size(std::span<const double> values);

[[nodiscard]] Matrix transposed(MatrixView matrix);
/// Both have the same columns.
[[nodiscard]] Matrix stacked(const Matrix& top, const Matrix& bottom);
[[nodiscard]] Matrix select_rows(MatrixView matrix, std::span<const Index> rows);
[[nodiscard]] Matrix select_columns(MatrixView matrix, std::span<const Index> cols);

}  // namespace tangentia
