#include "tangentia/forecast.hpp"

#include <cmath>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "support.hpp"

namespace tangentia::test {
namespace {

const Network kNoBias = two_layer_network({.bias = TwoLayerBias::none});

// The curve from LAPACK's full eigendecomposition.
class DenseCurve {
 public:
  DenseCurve(const Network& network, const Matrix& x, const Matrix& y,
             const KernelOptions& kernel = {})
      : pairs_(dense_eigenpairs(gram_matrix(network, x, kernel), x.rows(), 1)), shares_(x.rows()) {
    const Matrix components = product(pairs_.vectors, y);
    for (Index i = 0; i < x.rows(); ++i) shares_[i] = square(norm(components.row(i)) / norm(y));
    scale(pairs_.values, 1 / static_cast<double>(x.rows()));
  }

  [[nodiscard]] double top() const { return pairs_.values[0]; }

  [[nodiscard]] double at(Index step, double rate) const {
    double sum = 0;
    for (std::size_t i = 0; i < shares_.size(); ++i) {
      sum += shares_[i] * std::pow(1 - rate * pairs_.values[i], 2 * step);
    }
    return std::sqrt(sum);
  }

  [[nodiscard]] double floor() const {
    double sum = 0;
    for (std::size_t i = 0; i < shares_.size(); ++i)
      sum += pairs_.values[i] < 1e-13 * top() ? shares_[i] : 0;
    return std::sqrt(sum);
  }

 private:
  DenseEigenpairs pairs_;
  Vector shares_;
};

void expect_agreement(const Forecast& result, const DenseCurve& dense,
                      const ForecastOptions& options) {
  EXPECT_NEAR(result.max_learning_rate * dense.top(), 2, 1e-6);
  EXPECT_EQ(result.resolved_steps, options.steps);
  for (const CurvePoint& point : result.curve) {
    EXPECT_LE(point.error, options.accuracy);
    // The dense curve's own rounding grows with the step.
    const double slack = 1e-13 + 1e-15 * static_cast<double>(point.step);
    EXPECT_NEAR(point.residual, dense.at(point.step, result.learning_rate), point.error + slack)
        << point.step;
  }
  if (result.steps_to_tolerance) {
    const Index steps = *result.steps_to_tolerance;
    EXPECT_LE(dense.at(steps + result.steps_error, result.learning_rate), options.tolerance);
    EXPECT_GT(dense.at(steps - result.steps_error - 1, result.learning_rate), options.tolerance);
  } else {
    EXPECT_GT(dense.at(result.steps_lower_bound.value_or(options.steps), result.learning_rate),
              options.tolerance);
  }
}

// Claims that its products are slow, so that the solver works in blocks.
class SlowOperator final : public SymmetricOperator {
 public:
  explicit SlowOperator(std::unique_ptr<SymmetricOperator> fast) : fast_(std::move(fast)) {}
  [[nodiscard]] Index size() const override { return fast_->size(); }
  void apply(MatrixView vectors, View<double> products) const override {
    fast_->apply(vectors, products);
  }
  [[nodiscard]] ProductCost cost() const override { return {1.2e11, 1e10}; }

 private:
  std::unique_ptr<SymmetricOperator> fast_;
};

TEST(Forecast, BlocksMeetTheAccuracyInFewerProducts) {
  for (const auto& [dimension, outputs] : {std::pair{3, 1}, {5, 4}, {8, 50}}) {
    const Matrix x = normal_matrix(500, dimension, 1);
    Matrix y = normal_matrix(500, outputs, 2);
    // Two outputs that are equal make the first block rank-deficient.
    for (Index i = 0; i < y.rows(); ++i) y(i, outputs - 1) = y(i, 0);
    const ForecastOptions options{.steps = 100'000, .accuracy = 1e-4};
    const Forecast blocks = forecast(SlowOperator(gram_operator(ntk_network(), x)), y, options);
    expect_agreement(blocks, DenseCurve(ntk_network(), x, y), options);
    EXPECT_LT(blocks.products, forecast(*gram_operator(ntk_network(), x), y, options).products);
  }
}

TEST(Forecast, Float32ErrorsCoverTheDenseCurve) {
  if (active_instruction_set() != instruction_sets()[0]) GTEST_SKIP() << "too slow";
  for (const Index dimension : {3, 60}) {
    const Matrix x = normal_matrix(1500, dimension, 3);
    const Matrix y = normal_matrix(1500, 2, 4);
    const ForecastOptions options{.steps = 30'000, .precision = Precision::float32};
    expect_agreement(kernel_forecast(ntk_network(), x, y, options), DenseCurve(ntk_network(), x, y),
                     options);
  }
}

TEST(Forecast, SaysWhenItsBasisFillsTheMemory) {
  const Matrix x = normal_matrix(900, 2, 1);
  const Matrix y = normal_matrix(900, 1, 2);
  const Forecast result = forecast(*gram_operator(ntk_network(), x), y, {}, {.memory = 8e5});
  EXPECT_EQ(result.limit, ForecastLimit::memory);
  EXPECT_GT(result.resolved_steps, 100);
  EXPECT_THAT([&] { return kernel_forecast(ntk_network(), x, y, {}, {.memory = 1e5}); },
              RefusesWith("needs"));
}

TEST(Forecast, MeetsEachAccuracyAtEachStableRate) {
  for (const Index dimension : {1, 3, 40}) {
    const Matrix x = normal_matrix(300, dimension, 1);
    const Matrix y = normal_matrix(300, 3, 2);
    const DenseCurve dense(ntk_network(), x, y);
    for (const double accuracy : {1e-2, 1e-4, 1e-7}) {
      for (const double rate : {0.01, 1.0, 1.999}) {
        const ForecastOptions options{.learning_rate = rate / dense.top(), .accuracy = accuracy};
        expect_agreement(kernel_forecast(ntk_network(), x, y, options), dense, options);
      }
    }
  }
}

TEST(Forecast, FollowsTheIterationItModels) {
  const Matrix x = normal_matrix(50, 4, 3);
  const Matrix y = normal_matrix(50, 2, 4);
  const Matrix start = normal_matrix(50, 2, 5);
  const Matrix gram = plain_kernel(ntk_network(), x, x);
  for (const auto& [loss, weight] :
       {std::pair{Loss::half_mse, 1 / 50.0}, {Loss::mse, 2 / 100.0}, {Loss::half_sse, 1.0}}) {
    const Forecast result =
        kernel_forecast(ntk_network(), x, y,
                        {.at = {200}, .loss = loss, .accuracy = 1e-8, .initial_outputs = start});
    Matrix residual = y;
    add_scaled(residual.values(), -1, start.values());
    for (int step = 0; step < 200; ++step) {
      add_scaled(residual.values(), -result.learning_rate * weight,
                 product(gram, residual).values());
    }
    EXPECT_NEAR(result.curve.at(0).residual, norm(residual) / norm(y), 1e-8);
  }
}

TEST(Forecast, UsesFloat32OnlyWhereTheAccuracyAllows) {
  const Matrix x = normal_matrix(1500, 20, 6);
  const Matrix y = normal_matrix(1500, 1, 7);
  const DenseCurve dense(ntk_network(), x, y);
  for (const auto& [accuracy, precision] :
       {std::pair{1e-3, Precision::float32}, {2e-6, Precision::float64}}) {
    const Forecast result = kernel_forecast(ntk_network(), x, y, {.accuracy = accuracy});
    EXPECT_EQ(result.precision, precision);
    expect_agreement(result, dense, {.accuracy = accuracy});
  }
}

TEST(Forecast, Float32BoundHoldsWhereRoundingErrorsRepeat) {
  const Matrix x = circle_grid(601);
  const Matrix y =
      of_angle(x, [](double angle) { return std::sin(40 * angle) + std::sin(250 * angle); });
  const ForecastOptions options{.accuracy = 0.05, .precision = Precision::float32};
  expect_agreement(kernel_forecast(two_layer_network(), x, y, options),
                   DenseCurve(two_layer_network(), x, y), options);
}

TEST(Forecast, CountsDiscreteSteps) {
  const Matrix x = circle_grid(100);
  const Matrix y = of_angle(x, [](double angle) { return std::cos(angle); });
  const Forecast result = kernel_forecast(kNoBias, x, y, {.learning_rate = 0.1});
  EXPECT_EQ(result.status, ForecastStatus::converges);
  EXPECT_EQ(result.steps_to_tolerance, 239);
  EXPECT_EQ(result.steps_error, 0);
  EXPECT_NEAR(result.max_learning_rate, 16, 1e-9);
  EXPECT_EQ(kernel_forecast(kNoBias, x, y, {.learning_rate = 0.01}).steps_to_tolerance, 2396);
  EXPECT_EQ(kernel_forecast(kNoBias, x, y, {.tolerance = 1.5}).steps_to_tolerance, 0);
  EXPECT_EQ(kernel_forecast(kNoBias, x, y).steps_to_tolerance, 1);
}

TEST(Forecast, StableLimitFollowsTheInputsNotTheTarget) {
  Matrix x = circle_grid(100);
  const Matrix y = of_angle(x, [](double angle) { return std::sin(8 * angle); });
  EXPECT_EQ(kernel_forecast(kNoBias, x, y, {.learning_rate = 16}).status, ForecastStatus::unstable);
  scale(x.values(), 10);
  const Forecast result = kernel_forecast(kNoBias, x, y, {.learning_rate = 1});
  EXPECT_EQ(result.status, ForecastStatus::unstable);
  EXPECT_NEAR(result.max_learning_rate, 0.16, 1e-10);
  EXPECT_TRUE(result.curve.empty());
}

TEST(Forecast, RepeatedPointsWithDifferentLabelsLeaveAFloor) {
  const Forecast result = kernel_forecast(ntk_network(), Matrix{{1, 2}, {1, 2}}, Matrix{{1}, {3}});
  EXPECT_EQ(result.status, ForecastStatus::never);
  EXPECT_NEAR(result.floor.value_or(0), std::sqrt(0.2), 1e-14);
  EXPECT_NEAR(result.curve.back().residual, std::sqrt(0.2), 1e-9);
}

TEST(Forecast, OddFrequenciesAreNeverLearnedWithoutBias) {
  const Matrix x = circle_grid(1000);
  const Matrix y = of_angle(x, [](double angle) { return std::sin(3 * angle); });
  const Forecast result = kernel_forecast(kNoBias, x, y);
  EXPECT_EQ(result.status, ForecastStatus::never);
  EXPECT_NEAR(result.floor.value_or(0), 1, 1e-14);
  EXPECT_EQ(kernel_forecast(two_layer_network(), x, y).status, ForecastStatus::converges);
}

// Points that repeat, lie on one ray or on opposite rays, or are zero, among general ones.
Matrix degenerate_points(Index dimension) {
  Matrix x = normal_matrix(44, dimension, 8);
  const Vector multiples{1, 2, 0.5, 3, -1, -2, -4, 1, -1, 0, 0, -3, -1, -1, 2, -0.25, -2, -1};
  for (Index i = 0; i < std::ssize(multiples); ++i) {
    for (Index k = 0; k < dimension; ++k) x(26 + i, k) = multiples[i] * x(i < 7 ? 0 : i - 6, k);
  }
  return x;
}

TEST(Forecast, FloorAndCurveMatchTheDenseSolveOnSingularKernels) {
  for (const Index dimension : {1, 3, 5}) {
    const Matrix x = degenerate_points(dimension);
    const Matrix y = normal_matrix(x.rows(), 2, 9);
    for (const Network& network : assorted_networks()) {
      for (const KernelOptions& kernel :
           {KernelOptions{}, {.normalize = true}, {.ridge = 0.1}, {KernelKind::nngp}}) {
        const DenseCurve dense(network, x, y, kernel);
        const Forecast result = kernel_forecast(network, x, y, {.kernel = kernel});
        expect_agreement(result, dense, {});
        // On a line the NNGP has eigenvalues that the dense solve cannot tell from zero.
        if (dimension == 1 && kernel.kind == KernelKind::nngp) continue;
        EXPECT_NEAR(result.floor.value_or(-1), dense.floor(), 1e-6);
      }
    }
  }
}

TEST(Forecast, SlowIsNotTakenForNever) {
  const Matrix x{{1, 0}, {1, 1e-9}};
  const Matrix y{{1}, {3}};
  const Forecast slow = kernel_forecast(ntk_network(), x, y);
  EXPECT_EQ(slow.status, ForecastStatus::converges);
  EXPECT_GT(slow.steps_to_tolerance, 1e9);
  const Forecast slower = kernel_forecast(ntk_network(), x, y, {.kernel = {KernelKind::nngp}});
  EXPECT_EQ(slower.status, ForecastStatus::unresolved);
  EXPECT_EQ(slower.floor, 0);
  EXPECT_GT(slower.steps_lower_bound, 1e12);
}

TEST(Forecast, CancellingWhatOnlyAddsToItKeepsIt) {
  const Matrix x = normal_matrix(50, 3, 1);
  const Matrix y = normal_matrix(50, 1, 2);
  const Network network = ntk_network({.width = 32});
  for (const std::string_view stage : {"real network", "test points"}) {
    const Forecast result = forecast(
        network, x, y, {.test_x = x, .test_y = y},
        {.threads = 1, .progress = [stage](const Progress& now) { return now.stage != stage; }});
    EXPECT_EQ(result.limit, ForecastLimit::cancelled);
    EXPECT_EQ(result.steps_to_tolerance, kernel_forecast(network, x, y).steps_to_tolerance);
  }
}

TEST(Forecast, SaysWhatLimitedIt) {
  const Matrix x = normal_matrix(400, 2, 10);
  const Matrix y = normal_matrix(400, 1, 11);
  const DenseCurve dense(ntk_network(), x, y);
  const auto expect_limit = [&](const Forecast& result, ForecastLimit limit) {
    EXPECT_EQ(result.status, ForecastStatus::unresolved);
    EXPECT_EQ(result.limit, limit);
    EXPECT_GT(dense.at(result.steps_lower_bound.value_or(kMaxSteps), result.learning_rate), 0.05);
    EXPECT_EQ(result.curve.back().step, result.resolved_steps);
    EXPECT_NEAR(result.curve.back().residual, dense.at(result.resolved_steps, result.learning_rate),
                1e-3);
  };
  expect_limit(kernel_forecast(ntk_network(), x, y, {.steps = 100}), ForecastLimit::steps);
  expect_limit(kernel_forecast(ntk_network(), x, y, {.max_products = 15}), ForecastLimit::products);
  expect_limit(kernel_forecast(ntk_network(), x, y, {.precision = Precision::float32}),
               ForecastLimit::rounding);
  int calls = 0;
  expect_limit(kernel_forecast(ntk_network(), x, y, {},
                               {.progress = [&](const Progress&) { return ++calls < 20; }}),
               ForecastLimit::cancelled);
}

TEST(Forecast, EnergyAddsUpAndLiesNearTheEigenvalues) {
  const Matrix x = circle_grid(200);
  const Forecast result = kernel_forecast(kNoBias, x, of_angle(x, [](double angle) {
                                            return std::sin(30 * angle) + std::sin(5 * angle);
                                          }));
  double total = result.slower_share + square(result.floor.value_or(0));
  for (const EnergyBand& band : result.energy) total += band.share;
  EXPECT_NEAR(total, 1, 1e-12);
  // λ_30 is 1.2e-4, and a band spans a factor of ten.
  EXPECT_NEAR(std::log10(std::ranges::max(result.energy, {}, &EnergyBand::share).eigenvalue),
              std::log10(1.2e-4), 0.5);
}

class Diagonal final : public SymmetricOperator {
 public:
  [[nodiscard]] Index size() const override { return 4; }
  void apply(MatrixView vectors, View<double> products) const override {
    for (Index v = 0; v < vectors.rows(); ++v) {
      for (Index i = 0; i < 4; ++i) products(v, i) = static_cast<double>(i) * vectors(v, i);
    }
  }
};

TEST(Forecast, OperatorMayCoupleTheOutputs) {
  const Forecast result = forecast(Diagonal(), Matrix{{0, 1}, {0, 0}},
                                   {.learning_rate = 0.5, .at = {2}, .loss = Loss::half_sse});
  EXPECT_NEAR(result.curve.at(0).residual, 0.25, 1e-14);
  EXPECT_NEAR(result.max_learning_rate, 2.0 / 3, 1e-14);
  EXPECT_FALSE(result.floor);
}

TEST(Forecast, HandlesOnePointAndExtremeScales) {
  EXPECT_EQ(kernel_forecast(ntk_network(), Matrix{{2}}, Matrix{{5}}).steps_to_tolerance, 1);
  const Matrix x = normal_matrix(30, 3, 12);
  const Matrix y = normal_matrix(30, 1, 13);
  for (const double size : {1e-140, 1e140}) {
    Matrix scaled_x = x;
    Matrix scaled_y = y;
    scale(scaled_x.values(), size);
    scale(scaled_y.values(), size * size);
    EXPECT_EQ(kernel_forecast(kNoBias, scaled_x, scaled_y, {.accuracy = 1e-6}).steps_to_tolerance,
              kernel_forecast(kNoBias, x, y, {.accuracy = 1e-6}).steps_to_tolerance);
  }
}

TEST(Forecast, BadInputIsNamed) {
  const Matrix x = circle_grid(4);
  EXPECT_THAT([&] { return kernel_forecast(kNoBias, x, Matrix(4, 1)); },
              RefusesWith("zero everywhere"));
  EXPECT_THAT([&] { return kernel_forecast(kNoBias, x, Matrix{{1}}); }, RefusesWith("1 rows"));
  EXPECT_THAT([&] { return kernel_forecast(kNoBias, Matrix(4, 2), x); },
              RefusesWith("kernel is zero"));
  EXPECT_THAT([&] { return kernel_forecast(kNoBias, x, x, {.learning_rate = -1}); },
              RefusesWith("learning rate"));
  EXPECT_THAT([&] { return kernel_forecast(kNoBias, x, x, {.loss = Loss::cross_entropy}); },
              RefusesWith("probabilities"));
}

}  // namespace
}  // namespace tangentia::test
