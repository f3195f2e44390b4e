#include <cmath>
#include <numeric>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "support.hpp"
#include "tangentia/forecast.hpp"

// What must hold for any network on any points, tried on cases drawn from a seed.

namespace tangentia::test {
namespace {

class Property : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    const std::vector<Network> networks = assorted_networks();
    network_ = networks[random_.below(std::ssize(networks))];
    using enum Activation;
    const Activation activations[] = {relu, relu, relu, leaky_relu, erf,
                                      gelu, sine, tanh, sigmoid,    silu};
    network_.activation = activations[random_.below(std::ssize(activations))];
    x_ = normal_matrix(4 + random_.below(90), 1 + random_.below(12), GetParam());
    scale(x_.values(), std::pow(10, 2 * random_.uniform() - 1));
    // A repeated point, an opposite one, and sometimes the origin.
    for (Index j = 0; j < x_.cols(); ++j) {
      x_(1, j) = x_(0, j);
      x_(2, j) = -x_(0, j);
      if (GetParam() % 3 == 0) x_(3, j) = 0;
    }
    y_ = normal_matrix(x_.rows(), 1 + random_.below(3), 1000 + GetParam());
    gram_ = gram_matrix(network_, x_);
    options_.learning_rate = (0.02 + 1.96 * random_.uniform()) * static_cast<double>(x_.rows()) /
                             dense_eigenvalues(gram_, 1)[0];
  }

  std::vector<Index> permutation() {
    std::vector<Index> order(x_.rows());
    std::iota(order.begin(), order.end(), 0);
    random_.shuffle(order);
    return order;
  }

  Random random_{static_cast<std::uint64_t>(GetParam()), Stream::points};
  Network network_;
  Matrix x_;
  Matrix y_;
  Matrix gram_;
  ForecastOptions options_{.steps = 3000, .trust = false};
};

TEST_P(Property, GramMatrixIsSymmetricAndSemidefinite) {
  EXPECT_LE(largest_difference(gram_, transposed(gram_)), 1e-13 * largest_entry(gram_));
  EXPECT_GE(dense_eigenvalues(gram_, 1).back(),
            -1e-13 * static_cast<double>(x_.rows()) * largest_entry(gram_));
}

TEST_P(Property, RotatingThePointsChangesNothing) {
  const Matrix square = normal_matrix(x_.cols(), x_.cols(), 7);
  const Matrix rotation = dense_eigenpairs(row_products(square, square), x_.cols(), 1).vectors;
  EXPECT_LE(largest_difference(gram_matrix(network_, product(x_, rotation)), gram_),
            1e-11 * largest_entry(gram_));
}

TEST_P(Property, ReorderingThePointsChangesNothing) {
  const std::vector<Index> order = permutation();
  const Matrix x = select_rows(x_, order);
  EXPECT_LE(largest_difference(gram_matrix(network_, x),
                               select_rows(transposed(select_rows(gram_, order)), order)),
            1e-13 * largest_entry(gram_));
  const Curve first = forecast(network_, x_, y_, options_).curve;
  const Curve second = forecast(network_, x, select_rows(y_, order), options_).curve;
  ASSERT_EQ(first.size(), second.size());
  for (std::size_t i = 0; i < first.size(); ++i)
    EXPECT_NEAR(first[i].residual, second[i].residual, first[i].error + second[i].error + 1e-12);
}

TEST_P(Property, CurveFallsAndBracketsPlainDescent) {
  network_.start = Start::zero;
  const Forecast result = forecast(network_, x_, y_, options_);
  ASSERT_EQ(result.resolved_steps, options_.steps);
  Matrix residual = transposed(y_);
  Index step = 0;
  double previous = HUGE_VAL;
  for (const CurvePoint& point : result.curve) {
    for (; step < point.step; ++step) {
      add_scaled(residual.values(), -result.learning_rate / static_cast<double>(x_.rows()),
                 product(residual, gram_).values());
    }
    EXPECT_NEAR(point.residual, norm(residual) / norm(y_),
                point.error + 1e-13 * static_cast<double>(step + 1));
    EXPECT_LE(point.residual, previous + 1e-15);
    EXPECT_GE(point.residual, result.floor.value_or(0));
    previous = point.residual;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Property, testing::Range(0, 40));

}  // namespace
}  // namespace tangentia::test
