#include "spectral/dense.hpp"

#include <cblas.h>
#include <lapack.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>

#include "base/padded.hpp"
#include "base/parallel.hpp"

namespace tangentia {
namespace {

// OpenBLAS has one thread count for the process. Calls that alternate with our own pool use one
// thread, since two pools that spin at once slow each other.
class BlasThreads {
 public:
  explicit BlasThreads(int threads) : lock_(mutex()), previous_(openblas_get_num_threads()) {
    openblas_set_num_threads(worker_count(threads));
  }
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads() { openblas_set_num_threads(previous_); }

 private:
  static std::mutex& mutex() {
    static std::mutex instance;
    return instance;
  }

  std::scoped_lock<std::mutex> lock_;
  int previous_;
};

int as_int(Index size) { return static_cast<int>(size); }

Matrix multiply(MatrixView left, MatrixView right, bool transpose_right) {
  Matrix result = Matrix::uninitialized(left.rows(), transpose_right ? right.rows() : right.cols());
  const BlasThreads scope(1);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, transpose_right ? CblasTrans : CblasNoTrans,
              as_int(result.rows()), as_int(result.cols()), as_int(left.cols()), 1, left.data(),
              as_int(left.stride()), right.data(), as_int(right.stride()), 0, result.data(),
              as_int(result.cols()));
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
Vector diagonalize(Matrix& matrix, const char* job, int threads) {
  const int size = as_int(matrix.rows());
  Vector values(size);
  Vector work(1);
  std::vector<int> integer_work(1);
  const BlasThreads scope(threads);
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

}  // namespace

Matrix product(MatrixView left, MatrixView right) { return multiply(left, right, false); }

Matrix row_products(MatrixView left, MatrixView right) { return multiply(left, right, true); }

Matrix entries_of(const SymmetricOperator& matrix) {
  Matrix entries = Matrix::uninitialized(matrix.size(), matrix.size());
  Matrix identity(matrix.size(), matrix.size());
  for (Index i = 0; i < matrix.size(); ++i) identity(i, i) = 1;
  matrix.apply(identity, entries.view());
  return entries;
}

Vector dense_eigenvalues(Matrix matrix, int threads) {
  const Vector values = diagonalize(matrix, "N", threads);
  return {values.rbegin(), values.rend()};
}

DenseEigenpairs dense_eigenpairs(Matrix matrix, Index count, int threads) {
  const Index size = matrix.rows();
  const Vector values = diagonalize(matrix, "V", threads);
  std::vector<Index> descending(count);
  for (Index j = 0; j < count; ++j) descending[j] = size - 1 - j;
  return {Vector(values.rbegin(), values.rbegin() + count), select_rows(matrix, descending)};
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
