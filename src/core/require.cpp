#include "core/require.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "tangentia/learning.hpp"

namespace tangentia {
namespace {

// Only an exponent of all ones carries into the sign bit. Unlike a comparison, this vectorises.
bool are_finite(std::span<const double> values) {
  constexpr std::uint64_t kUnit = std::uint64_t{1} << 52U;
  std::uint64_t carried = 0;
  for (const double value : values)
    carried |= (std::bit_cast<std::uint64_t>(value) & 2047 * kUnit) + kUnit;
  return carried >> 63U == 0;
}

bool is_zero(MatrixView matrix) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    if (std::ranges::any_of(matrix.row(i), [](double value) { return value != 0; })) return false;
  }
  return true;
}

}  // namespace

void require_positive(double value, std::string_view name) {
  require(std::isfinite(value) && value > 0, name, " is ", value, "; it must be a positive number");
}

void require_non_negative(double value, std::string_view name) {
  require(std::isfinite(value) && value >= 0, name, " is ", value,
          "; it must be zero or a positive number");
}

void require_within(Index value, Index least, Index most, std::string_view name) {
  require(least <= value && value <= most, name, " is ", value, "; it must be from ", least, " to ",
          most);
}

void require_data(MatrixView matrix, std::string_view name) {
  require(matrix.rows() > 0 && matrix.cols() > 0, name, " is ", matrix.rows(), " x ", matrix.cols(),
          "; it needs at least one row and one column");
  for (Index i = 0; i < matrix.rows(); ++i) {
    if (are_finite(matrix.row(i))) continue;
    for (Index j = 0; j < matrix.cols(); ++j) {
      require(std::isfinite(matrix(i, j)), name, " has ", matrix(i, j), " in row ", i + 1,
              ", column ", j + 1, " (counting from 1); remove or replace it");
    }
  }
}

void require_labels(MatrixView y, Index points) {
  require_data(y, "the target");
  require(y.rows() == points, "the target has ", y.rows(), " rows but there are ", points,
          " points");
}

void require_target(MatrixView y, Index points) {
  require_labels(y, points);
  require(!is_zero(y),
          "the target is zero everywhere (a constant one becomes zero when it is standardised), "
          "so there is nothing to learn");
}

void require_gram_matrix(MatrixView gram) {
  // A matrix that was computed in float32 is symmetric only to about this.
  constexpr double kAsymmetry = 1e-5;
  require(gram.rows() == gram.cols(), "a Gram matrix is square, but this one is ", gram.rows(),
          " x ", gram.cols());
  for (Index i = 0; i < gram.rows(); ++i) {
    require(gram(i, i) >= 0, "the Gram matrix is negative at entry ", i + 1, " of its diagonal");
    for (Index j = 0; j < i; ++j) {
      const double size = std::sqrt(gram(i, i)) * std::sqrt(gram(j, j));
      require(std::abs(gram(i, j) - gram(j, i)) <= kAsymmetry * size,
              "the Gram matrix is not symmetric in row ", i + 1, ", column ", j + 1);
      require(std::abs(gram(i, j)) <= (1 + kAsymmetry) * size,
              "no kernel has this Gram matrix: row ", i + 1, ", column ", j + 1,
              " exceeds what the diagonal allows");
    }
  }
}

void require_semidefinite(double eigenvalue, double top_eigenvalue, double noise) {
  require(eigenvalue >= -1e-5 * top_eigenvalue - 100 * noise,
          "the Gram matrix has an eigenvalue near ", eigenvalue / std::abs(top_eigenvalue),
          " times its largest, but a kernel's are not negative; check the matrix, or add a ridge");
}

void require_accuracy(double accuracy) {
  require(accuracy >= 1e-12 && accuracy < 1, "the accuracy is ", accuracy,
          "; it must be at least 1e-12 and below 1");
}

void require_momentum(double momentum) {
  require(momentum >= 0 && momentum <= 0.9999, "the momentum is ", momentum,
          "; it must be from 0 to 0.9999");
}

void check_test_set(MatrixView test_x, MatrixView test_y, Index inputs, Index outputs) {
  if (test_x.rows() == 0 && test_y.rows() == 0) return;
  require_data(test_x, "the test input");
  require(test_x.cols() == inputs, "the test points have ", test_x.cols(),
          " columns but the training points have ", inputs);
  check_test_target(test_y, test_x.rows(), outputs);
}

void check_test_target(MatrixView test_y, Index points, Index outputs) {
  if (test_y.rows() == 0) return;
  require_data(test_y, "the test target");
  require(test_y.rows() == points && test_y.cols() == outputs, "the test target is ", test_y.rows(),
          " x ", test_y.cols(), ", not ", points, " x ", outputs);
  require(!is_zero(test_y), "the test target is zero everywhere, so it has no residual");
}

void require_learnable(double top_eigenvalue) {
  require(top_eigenvalue > 0,
          "the kernel is zero on every point, so nothing can be learned; check the inputs");
}

}  // namespace tangentia
