#include "backend/cpu/dense.hpp"

#include <cblas.h>
#include <lapack.h>
#include <pthread.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <utility>

#include "backend/cpu/padded.hpp"
#include "backend/cpu/parallel.hpp"
#include "core/memory.hpp"
#include "core/require.hpp"

namespace tangentia {
namespace {

std::mutex blas_mutex;

// A fork waits for the call in progress. The child would otherwise inherit a lock that nothing
// releases, and OpenBLAS ends its threads before each fork, even in the middle of their work.
[[maybe_unused]] const int kForkGuard = pthread_atfork(
    [] { blas_mutex.lock(); }, [] { blas_mutex.unlock(); }, [] { blas_mutex.unlock(); });

// Each thread in OpenBLAS reserves a buffer of 128 MiB, once, and waits forever if it cannot.
constexpr double kBlasBuffer = 1.4e8;

int calling_threads(int threads) { return has_address_limit() ? 1 : threads; }

// Under the lock.
int affordable_threads(int threads) {
  static bool has_buffer = false;
  if (!has_address_limit() || (has_buffer && threads == 1)) return threads;
  const double buffers = unmapped_bytes() / kBlasBuffer;
  require(has_buffer || buffers >= 1, "the address space that `ulimit` allows is ",
          std::ceil((1 - buffers) * kBlasBuffer / 1e6), " MB too small for OpenBLAS; raise it");
  if (!std::exchange(has_buffer, true)) {
    // Take it now, before anything else takes its room.
    double one = 1;
    cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasNoTrans, CblasUnit, 1, 1, 1, &one, 1,
                &one, 1);
  }
  return static_cast<int>(std::clamp<double>(buffers / 4, 1, threads));
}

// OpenBLAS has one thread count for the process. Calls that alternate with our own pool use one
// thread, since two pools that spin at once slow each other.
class BlasThreads {
 public:
  explicit BlasThreads(int threads) : lock_(blas_mutex), previous_(openblas_get_num_threads()) {
    openblas_set_num_threads(affordable_threads(worker_count(threads)));
  }
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads() { openblas_set_num_threads(previous_); }

 private:
  std::scoped_lock<std::mutex> lock_;
  int previous_;
};

int as_int(Index size) { return static_cast<int>(size); }

// out = factor · left · right + kept · out.
void multiply_into(View<double> out, double factor, MatrixView left, MatrixView right,
                   bool transpose_right, double kept) {
  cblas_dgemm(CblasRowMajor, CblasNoTrans, transpose_right ? CblasTrans : CblasNoTrans,
              as_int(out.rows()), as_int(out.cols()), as_int(left.cols()), factor, left.data(),
              as_int(left.stride()), right.data(), as_int(right.stride()), kept, out.data(),
              as_int(out.stride()));
}

// BLAS names its routines by their precision.
template <class T>
constexpr auto of_precision(auto for_float, auto for_double) {
  if constexpr (std::same_as<T, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

Matrix multiply(MatrixView left, MatrixView right, bool transpose_right) {
  Matrix result = Matrix::uninitialized(left.rows(), transpose_right ? right.rows() : right.cols());
  const BlasThreads scope(1);
  multiply_into(result.view(), 1, left, right, transpose_right, 0);
  return result;
}

class CholeskyInverse final : public SymmetricOperator {
 public:
  explicit CholeskyInverse(Matrix factor) : factor_(std::move(factor)) {}

  [[nodiscard]] Index size() const override { return factor_.rows(); }

  void apply(MatrixView vectors, View<double> products) const override {
    const int size = as_int(factor_.rows());
    const BlasThreads scope(1);
    convert(vectors, products);
    for (const auto transpose : {CblasNoTrans, CblasTrans}) {
      if (vectors.rows() == 1) {
        cblas_dtrsv(CblasColMajor, CblasLower, transpose, CblasNonUnit, size, factor_.data(), size,
                    products.data(), 1);
      } else {
        cblas_dtrsm(CblasColMajor, CblasLeft, CblasLower, transpose, CblasNonUnit, size,
                    as_int(products.rows()), 1, factor_.data(), size, products.data(),
                    as_int(products.stride()));
      }
    }
  }

 private:
  Matrix factor_;
};

// Ascending. With the job "V", the matrix's rows become the eigenvectors.
Vector diagonalize(Matrix& matrix, const char* job, const BlasThreads& /*scope*/) {
  const int size = as_int(matrix.rows());
  Vector values(size);
  Vector work(1);
  std::vector<int> integer_work(1);
  const auto solve = [&](int work_size, int integer_work_size) {
    int info = 0;
    LAPACK_dsyevd(job, "L", &size, matrix.data(), &size, values.data(), work.data(), &work_size,
                  integer_work.data(), &integer_work_size, &info);
    if (info != 0) throw std::runtime_error("LAPACK's symmetric eigensolver failed");
  };
  solve(-1, -1);
  work.resize(static_cast<std::size_t>(work[0]));
  integer_work.resize(integer_work[0]);
  solve(as_int(std::ssize(work)), as_int(std::ssize(integer_work)));

  return values;
}

DenseEigenpairs largest_pairs(Matrix matrix, Index count, const BlasThreads& scope) {
  const Index size = matrix.rows();
  const Vector values = diagonalize(matrix, "V", scope);
  std::vector<Index> descending(count);
  for (Index j = 0; j < count; ++j) descending[j] = size - 1 - j;
  return {Vector(values.rbegin(), values.rbegin() + count), select_rows(matrix, descending)};
}

}  // namespace

Matrix product(MatrixView left, MatrixView right) { return multiply(left, right, false); }

Matrix row_products(MatrixView left, MatrixView right) { return multiply(left, right, true); }

void ProductTasks::run(Index count, int threads,
                       const std::function<void(Index, const ProductTasks&)>& task) {
  const BlasThreads scope(1);
  parallel_for(count, calling_threads(threads),
               [&](Index index, int /*worker*/) { task(index, {}); });
}

template <class T>
void ProductTasks::rows(View<T> out, View<const T> left, View<const T> right,
                        bool upper_alone) const {
  if (upper_alone) {
    of_precision<T>(cblas_ssyrk, cblas_dsyrk)(
        CblasRowMajor, CblasUpper, CblasNoTrans, as_int(out.rows()), as_int(left.cols()), 1,
        left.data(), as_int(left.stride()), 0, out.data(), as_int(out.stride()));
    return;
  }
  of_precision<T>(cblas_sgemm, cblas_dgemm)(
      CblasRowMajor, CblasNoTrans, CblasTrans, as_int(out.rows()), as_int(out.cols()),
      as_int(left.cols()), 1, left.data(), as_int(left.stride()), right.data(),
      as_int(right.stride()), 0, out.data(), as_int(out.stride()));
}

template <class T>
void ProductTasks::columns(View<T> out, View<const T> left, View<const T> right) const {
  of_precision<T>(cblas_sgemm, cblas_dgemm)(
      CblasRowMajor, CblasTrans, CblasNoTrans, as_int(out.rows()), as_int(out.cols()),
      as_int(left.rows()), 1, left.data(), as_int(left.stride()), right.data(),
      as_int(right.stride()), 0, out.data(), as_int(out.stride()));
}

template void ProductTasks::rows(View<float>, View<const float>, View<const float>, bool) const;
template void ProductTasks::rows(View<double>, MatrixView, MatrixView, bool) const;
template void ProductTasks::columns(View<float>, View<const float>, View<const float>) const;
template void ProductTasks::columns(View<double>, MatrixView, MatrixView) const;

Matrix own_products(MatrixView rows, int threads) {
  Matrix result(rows.rows(), rows.rows());
  const BlasThreads scope(threads);
  cblas_dsyrk(CblasRowMajor, CblasUpper, CblasNoTrans, as_int(rows.rows()), as_int(rows.cols()), 1,
              rows.data(), as_int(rows.stride()), 0, result.data(), as_int(result.cols()));
  for (Index i = 0; i < result.rows(); ++i) {
    for (Index j = 0; j < i; ++j) result(i, j) = result(j, i);
  }
  return result;
}

Matrix remove_components(MatrixView basis, View<double> rows, int threads) {
  // This many columns of a basis row stay in the first-level cache while a few rows pass by.
  constexpr Index kChunk = 1024;
  constexpr Index kMostTasks = 64;
  // For fewer rows, BLAS spends longer on packing the basis than it gains.
  constexpr Index kProductRows = 6;
  const bool by_products = rows.rows() >= kProductRows && basis.rows() > 0;
  const Index chunks = ceil_div(rows.cols(), kChunk);
  const Index tasks = std::min(ceil_div(chunks, by_products ? 1 : 8), kMostTasks);
  std::optional<BlasThreads> scope;
  if (by_products) scope.emplace(1);
  const auto for_chunks = [&](const auto& visit) {
    parallel_for(
        tasks, by_products ? calling_threads(threads) : threads, [&](Index task, int /*worker*/) {
          for (Index chunk = task * chunks / tasks; chunk < (task + 1) * chunks / tasks; ++chunk) {
            const Index count = std::min(kChunk, rows.cols() - chunk * kChunk);
            visit(task, rows.block(0, chunk * kChunk, rows.rows(), count),
                  basis.block(0, chunk * kChunk, basis.rows(), count));
          }
        });
  };
  std::vector<Matrix> parts(tasks, Matrix(rows.rows(), basis.rows()));
  for_chunks([&](Index task, MatrixView own, MatrixView units) {
    if (by_products) return multiply_into(parts[task].view(), 1, own, units, true, 1);
    for (Index j = 0; j < units.rows(); ++j) {
      for (Index i = 0; i < own.rows(); ++i) parts[task](i, j) += dot(own.row(i), units.row(j));
    }
  });
  Matrix& components = parts[0];
  for (Index task = 1; task < tasks; ++task)
    add_scaled(components.values(), 1, parts[task].values());
  for_chunks([&](Index /*task*/, View<double> own, MatrixView units) {
    if (by_products) return multiply_into(own, -1, components, units, false, 1);
    for (Index j = 0; j < units.rows(); ++j) {
      for (Index i = 0; i < own.rows(); ++i)
        add_scaled(own.row(i), -components(i, j), units.row(j));
    }
  });
  return std::move(components);
}

Matrix entries_of(const SymmetricOperator& matrix) {
  Matrix entries = Matrix::uninitialized(matrix.size(), matrix.size());
  Matrix identity(matrix.size(), matrix.size());
  for (Index i = 0; i < matrix.size(); ++i) identity(i, i) = 1;
  matrix.apply(identity, entries.view());
  return entries;
}

Vector dense_eigenvalues(Matrix matrix, int threads) {
  const Vector values = diagonalize(matrix, "N", BlasThreads(threads));
  return {values.rbegin(), values.rend()};
}

DenseEigenpairs dense_eigenpairs(Matrix matrix, Index count, int threads) {
  return largest_pairs(std::move(matrix), count, BlasThreads(threads));
}

std::vector<DenseEigenpairs> dense_eigenpairs(std::vector<Matrix> matrices, int threads) {
  std::vector<DenseEigenpairs> pairs(matrices.size());
  const BlasThreads scope(matrices.size() > 1 ? 1 : threads);
  parallel_for(std::ssize(pairs), calling_threads(threads), [&](Index i, int /*worker*/) {
    const Index size = matrices[i].rows();
    pairs[i] = largest_pairs(std::move(matrices[i]), size, scope);
  });
  return pairs;
}

DenseEigenpairs tridiagonal_eigenpairs(Vector diagonal, Vector off_diagonal) {
  const int size = as_int(std::ssize(diagonal));
  Matrix vectors = Matrix::uninitialized(size, size);
  const int work_size = 1 + 4 * size + size * size;
  const int integer_work_size = 3 + 5 * size;
  Vector work(work_size);
  std::vector<int> integer_work(integer_work_size);
  int info = 0;
  const BlasThreads scope(1);
  LAPACK_dstevd("V", &size, diagonal.data(), off_diagonal.data(), vectors.data(), &size,
                work.data(), &work_size, integer_work.data(), &integer_work_size, &info);
  if (info != 0) throw std::runtime_error("LAPACK's tridiagonal eigensolver failed");
  return {std::move(diagonal), std::move(vectors)};
}

PivotedCholesky::PivotedCholesky(Matrix matrix, int threads, double least_share, bool pivots)
    : factor_(std::move(matrix)), order_(factor_.rows()), threads_(threads) {
  const int size = as_int(factor_.rows());
  const bool by_own_size = least_share > 0;
  Vector diagonal(size);
  for (Index i = 0; i < size; ++i) diagonal[i] = factor_(i, i);
  // Powers of two, so that scaling rounds nothing.
  Vector scales(size, 1);
  for (Index i = size - 1; i >= 0 && by_own_size; --i) {
    if (diagonal[i] > 0) scales[i] = std::ldexp(1, -std::ilogb(diagonal[i]) / 2);
    for (Index j = i; j < size; ++j) factor_(i, j) = factor_(i, j) * scales[i] * scales[j];
  }
  // A negative one asks for LAPACK's default.
  const double tolerance = by_own_size ? least_share : -1;
  Vector work(2 * factor_.rows());
  int info = 0;
  if (const BlasThreads scope(threads); pivots) {
    LAPACK_dpstrf("L", &size, factor_.data(), &size, order_.data(), &rank_, &tolerance, work.data(),
                  &info);
    for (int& row : order_) --row;
  } else {
    LAPACK_dpotrf("L", &size, factor_.data(), &size, &info);
    std::ranges::iota(order_, 0);
    rank_ = info == 0 ? size : 0;
  }
  for (Index i = 0; i < rank_ && by_own_size; ++i) {
    for (Index j = i; j < size; ++j) factor_(i, j) /= scales[order_[j]];
  }
  for (Index i = 0; i < rank_; ++i) shares_.push_back(square(factor_(i, i)) / diagonal[order_[i]]);
  for (Index j = rank_; j < size; ++j) {
    double rest = diagonal[order_[j]];
    for (Index i = 0; i < rank_; ++i) rest -= factor_(i, j) * factor_(i, j);
    defect_ = std::max(defect_, std::abs(rest));
  }
}

Index PivotedCholesky::pivots_above(double share) const {
  return std::ranges::count_if(shares_, [share](double own) { return own > share; });
}

Matrix PivotedCholesky::permuted(MatrixView rows, Index first, Index count) const {
  return select_columns(rows, std::vector<Index>(&order_[first], &order_[first] + count));
}

// Multiplies by U⁻¹ or U⁻ᵀ from the right.
void PivotedCholesky::divide(Matrix& rows, bool transposed_factor) const {
  const BlasThreads scope(threads_);
  cblas_dtrsm(CblasRowMajor, CblasRight, CblasUpper, transposed_factor ? CblasTrans : CblasNoTrans,
              CblasNonUnit, as_int(rows.rows()), rank_, 1, factor_.data(), as_int(factor_.cols()),
              rows.data(), rank_);
}

Matrix PivotedCholesky::solve(MatrixView rows) const {
  Matrix fitted = permuted(rows, 0, rank_);
  if (const Index others = factor_.rows() - rank_; others > 0) {
    // The fit on the other rows is W times that on the pivots, and shares their misfit with them.
    Matrix weights = transposed(factor_.view().block(0, rank_, rank_, others));
    divide(weights, true);
    Matrix misfit = permuted(rows, rank_, others);
    add_scaled(misfit.values(), -1, row_products(fitted, weights).values());
    Matrix system = row_products(weights, weights);
    for (Index i = 0; i < others; ++i) system(i, i) += 1;
    add_scaled(
        fitted.values(), 1,
        product(PivotedCholesky(std::move(system), threads_).solve(misfit), weights).values());
  }
  divide(fitted, false);
  divide(fitted, true);
  Matrix solution(rows.rows(), factor_.rows());
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rank_; ++j) solution(i, order_[j]) = fitted(i, j);
  }
  return solution;
}

Vector PivotedCholesky::quadratic_forms(MatrixView rows) const {
  Matrix whitened = permuted(rows, 0, rank_);
  divide(whitened, false);
  Vector forms(rows.rows());
  for (Index i = 0; i < rows.rows(); ++i) forms[i] = dot(whitened.row(i), whitened.row(i));
  return forms;
}

Index PivotedCholesky::whiten(View<double> rows) const {
  constexpr Index kColumns = 256;
  const std::vector<Index> pivots(order_.begin(), order_.begin() + rank_);
  const BlasThreads scope(1);
  parallel_for(
      ceil_div(rows.cols(), kColumns), calling_threads(threads_), [&](Index task, int /*worker*/) {
        const View<double> part = rows.block(0, task * kColumns, rows.rows(),
                                             std::min(kColumns, rows.cols() - task * kColumns));
        Matrix chosen = select_rows(part, pivots);
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasUpper, CblasTrans, CblasNonUnit, rank_,
                    as_int(part.cols()), 1, factor_.data(), as_int(factor_.cols()), chosen.data(),
                    as_int(part.cols()));
        convert(chosen.view(), part);
      });
  return rank_;
}

std::unique_ptr<SymmetricOperator> cholesky_inverse(Matrix matrix, int threads) {
  const int size = as_int(matrix.rows());
  int info = 0;
  const BlasThreads scope(threads);
  LAPACK_dpotrf("L", &size, matrix.data(), &size, &info);
  if (info != 0) return nullptr;
  return std::make_unique<CholeskyInverse>(std::move(matrix));
}

}  // namespace tangentia
