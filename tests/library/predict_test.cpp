#include "tangentia/predict.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "analysis/outputs.hpp"
#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "support.hpp"
#include "tangentia/leave_one_out.hpp"
#include "tangentia/model.hpp"
#include "tangentia/tune.hpp"

namespace tangentia::test {
namespace {

using std::numbers::pi;

struct Run {
  Vector training;
  Vector test;
  Matrix outputs;
};

// The linearised network, one step at a time.
Run simulate(const Network& network, const Matrix& x, const Matrix& y,
             const ForecastOptions& options, double rate) {
  KernelOptions kernel = options.kernel;
  kernel.outputs = y.cols();
  const Matrix gram = gram_matrix(network, x, kernel);
  const Matrix cross = cross_kernel(network, options.test_x, x, kernel);
  const auto misfit = [&](MatrixView points, MatrixView target) {
    Matrix residual(target);
    add_scaled(residual.values(), -1,
               network_system(network, points, kernel)
                   ->initial_outputs(Points::training, y.cols(), {})
                   .values());
    return as_vectors(residual, gram.rows() > x.rows());
  };
  Matrix residual = misfit(x, y);
  Matrix test = misfit(options.test_x, options.test_y);
  Matrix velocity(residual.rows(), residual.cols());
  Run run;
  for (Index step = 0;; ++step) {
    run.training.push_back(norm(residual) / norm(y));
    run.test.push_back(norm(test) / norm(options.test_y));
    if (step == options.steps) break;
    scale(velocity.values(), options.momentum);
    add_scaled(velocity.values(), rate * loss_weight(options.loss, y.rows(), y.cols()),
               residual.values());
    add_scaled(residual.values(), -1, row_products(velocity, gram).values());
    add_scaled(test.values(), -1, row_products(velocity, cross).values());
  }
  run.outputs = Matrix(options.test_y);
  add_scaled(run.outputs.values(), -1, as_outputs(test, y.cols()).values());
  return run;
}

Matrix smooth_target(const Matrix& x, double noise) {
  Matrix y(x.rows(), 2);
  for (Index i = 0; i < x.rows(); ++i) {
    y(i, 0) = std::sin(2 * x(i, 0));
    y(i, 1) = x(i, 0) * x(i, x.cols() - 1);
  }
  add_noise(y.view(), noise, 1);
  return y;
}

void expect_simulated(const Network& network, const Matrix& x, const Matrix& test_x,
                      ForecastOptions options) {
  const Matrix y = smooth_target(x, 0.7);
  const Matrix test_y = smooth_target(test_x, 0);
  options.test_x = test_x;
  options.test_y = test_y;
  options.snapshots = {options.steps};
  options.trust = false;
  const Forecast result = forecast(network, x, y, options);
  const Run run = simulate(network, x, y, options, result.learning_rate);
  ASSERT_EQ(result.test_curve.back().step, options.steps);
  for (const CurvePoint& point : result.curve)
    EXPECT_NEAR(point.residual, run.training[point.step], options.accuracy);
  for (const TestPoint& point : result.test_curve)
    EXPECT_NEAR(point.residual, run.test[point.step], options.accuracy);
  EXPECT_NEAR(run.test[result.best.value().step], std::ranges::min(run.test), options.accuracy);
  const auto reached = std::ranges::find_if(
      run.training, [&](double residual) { return residual <= options.tolerance; });
  if (reached != run.training.end()) {
    const auto above = std::find_if(run.training.rbegin(), run.training.rend(),
                                    [&](double residual) { return residual > options.tolerance; });
    EXPECT_NEAR(result.steps_to_stay.value_or(result.steps_to_tolerance.value()),
                run.training.rend() - above, result.steps_error + 1);
    EXPECT_NEAR(result.steps_to_tolerance.value(), reached - run.training.begin(),
                result.steps_error + 1);
  }
  Matrix error = result.snapshots.at(0).outputs;
  add_scaled(error.values(), -1, run.outputs.values());
  EXPECT_LT(norm(error) / norm(y) * std::sqrt(x.rows()) / std::sqrt(test_x.rows()),
            options.accuracy);
}

TEST(Predict, IterationAgreesWithTheExactSolve) {
  Matrix x = normal_matrix(1300, 12, 1);
  std::ranges::copy(x.row(0), x.row(1).begin());
  const Matrix y = normal_matrix(1300, 3, 2);
  const Matrix test_x = normal_matrix(40, 12, 3);
  for (const double ridge : {0.0, 0.01}) {
    PredictOptions options{.accuracy = 1e-7, .kernel = {.ridge = ridge}};
    const Prediction exact = predict(ntk_network(), x, y, test_x, options);
    options.dense_limit = 0;
    const Prediction iterated = predict(ntk_network(), x, y, test_x, options);
    EXPECT_TRUE(exact.rank && !iterated.rank);
    EXPECT_LE(iterated.error, options.accuracy);
    EXPECT_LT(largest_difference(iterated.outputs, exact.outputs), 1e-6);
    Matrix gap = iterated.outputs;
    add_scaled(gap.values(), -1, exact.outputs.values());
    EXPECT_LE(norm(gap) / std::sqrt(gap.rows()), iterated.error * norm(y) / std::sqrt(y.rows()));
  }
}

TEST(Generalization, FollowsTheLinearDynamics) {
  const Matrix x = normal_matrix(130, 4, 1);
  const Matrix test_x = normal_matrix(270, 4, 2);
  for (const double momentum : {0.0, 0.5, 0.95}) {
    SCOPED_TRACE(momentum);
    expect_simulated(ntk_network(), x, test_x,
                     {.steps = 1500, .tolerance = 0.3, .momentum = momentum});
  }
  expect_simulated(pytorch_network({.width = 30}), x, test_x,
                   {.steps = 700, .loss = Loss::mse, .kernel = {KernelKind::finite}});
  expect_simulated(ntk_network(), x, test_x,
                   {.steps = 700, .kernel = {.ridge = 1}, .precision = Precision::float32});
}

TEST(Generalization, FindsTheBestStopOfASwingingCurve) {
  expect_simulated(ntk_network(), normal_matrix(40, 3, 5), normal_matrix(10, 3, 6),
                   {.steps = 3000, .tolerance = 0.5, .momentum = 0.99});
}

TEST(Generalization, MomentumWidensTheStableRange) {
  const Matrix x = normal_matrix(60, 4, 1);
  const double limit =
      forecast(ntk_network(), x, smooth_target(x, 0.7), {.trust = false}).max_learning_rate;
  expect_simulated(ntk_network(), x, x,
                   {.learning_rate = 1.799 * limit, .steps = 3000, .momentum = 0.8});
  EXPECT_EQ(kernel_forecast(ntk_network(), x, smooth_target(x, 0),
                            {.learning_rate = 1.801 * limit, .momentum = 0.8})
                .status,
            ForecastStatus::unstable);
}

TEST(Grids, MultiplyByFftAsByTheMatrix) {
  for (const auto& [rows, cols] : {std::pair(1, 613), {23, 29}}) {
    Matrix x(rows * cols, rows > 1 ? 2 : 1);
    for (Index i = 0; i < x.rows(); ++i) {
      const Index row = i / cols;
      x(i, 0) = static_cast<double>(i % cols) / cols;
      if (rows > 1) x(i, 1) = static_cast<double>(row) / rows - 0.25;
    }
    Matrix test_x = x;
    for (Index i = 0; i < x.rows(); ++i) {
      if (i % 2 == 1) test_x(i, 0) += 0.5 / cols;
      if (i % 3 == 1 && rows > 1) test_x(i, 1) += 0.5 / rows;
    }
    Network network = ntk_network();
    network.encoding = {Encoding::Kind::fourier, 24, 3};
    const Matrix vectors = normal_matrix(2, x.rows(), 3);
    const Matrix expected = product(vectors, gram_matrix(network, x, {.ridge = 0.1}));
    Matrix found(2, x.rows());
    // Float32 is asked for, so only the FFT can have these digits.
    gram_operator(network, x, {.ridge = 0.1}, Precision::float32)->apply(vectors, found.view());
    EXPECT_LT(largest_difference(found, expected), 1e-12 * largest_entry(expected));
    expect_simulated(network, x, test_x, {.steps = 200});
  }
}

TEST(Predict, SolvesAnIllConditionedKernel) {
  const Network network = ntk_network({.weight_std = 1.5, .bias_std = 0.05});
  const Matrix x = line_grid(100, -10 * pi, 10 * pi);
  Matrix y = x;
  for (double& value : y.values()) value = std::sin(value) + std::sin(2 * value);
  const Matrix gram = gram_matrix(network, x);
  double trace = 0;
  for (Index i = 0; i < 100; ++i) trace += gram(i, i);
  const Matrix found =
      predict(network, x, y, Matrix{{-30}, {-1}, {0.5}, {7}}, {.kernel = {.ridge = 1e-6 * trace}})
          .outputs;
  EXPECT_LT(largest_difference(found, Matrix{{0.74495}, {-0.70900}, {0.46337}, {0.56170}}), 1e-4);
}

TEST(Predict, OneHugePointDoesNotHideTheOthers) {
  Matrix x = normal_matrix(30, 3, 1);
  scale(x.row(4), 1e9);
  const Matrix y = normal_matrix(30, 1, 2);
  const Prediction result = predict(ntk_network(), x, y, x.view().slice(5, 25));
  EXPECT_EQ(result.rank, 30);
  EXPECT_LT(largest_difference(result.outputs, y.view().slice(5, 25)), 1e-9);
}

TEST(Predict, AveragesRepeatedPoints) {
  const Matrix x{{1, 2}, {0, 1}, {1, 2}, {1, 2}};
  const Prediction result = predict(ntk_network(), x, Matrix{{1}, {7}, {3}, {5}}, x);
  EXPECT_EQ(result.rank, 2);
  EXPECT_LT(largest_difference(result.outputs, Matrix{{3}, {7}, {3}, {3}}), 1e-12);
}

TEST(Predict, TakesAGramMatrixWithARidge) {
  const Matrix gram{{1, 0}, {0, 3}};
  const KernelOptions given{.kind = KernelKind::precomputed, .ridge = 0.5};
  EXPECT_LT(largest_difference(predict({}, gram, Matrix{{1}, {1}}, gram, {.kernel = given}).outputs,
                               Matrix{{2.0 / 3}, {6.0 / 7}}),
            1e-15);
  const Matrix x = normal_matrix(300, 3, 5);
  const Matrix test_x = normal_matrix(7, 3, 6);
  const Matrix y = smooth_target(x, 0);
  EXPECT_LT(
      largest_difference(
          predict({}, gram_matrix(ntk_network(), x), y, cross_kernel(ntk_network(), test_x, x),
                  {.steps = 50, .kernel = given})
              .outputs,
          predict(ntk_network(), x, y, test_x, {.steps = 50, .kernel = {.ridge = 0.5}}).outputs),
      1e-10);
  const Matrix indefinite{{1, 0.9, -0.9}, {0.9, 1, 0.9}, {-0.9, 0.9, 1}};
  const Matrix ones{{1}, {2}, {3}};
  EXPECT_THAT([&] { return forecast({}, indefinite, ones, {.kernel = {KernelKind::precomputed}}); },
              RefusesWith("not negative"));
  EXPECT_THAT(
      [&] {
        return predict({}, indefinite, ones, indefinite, {.kernel = {KernelKind::precomputed}});
      },
      RefusesWith("not negative"));
}

TEST(Predict, VariancesStayPositive) {
  Network network = ntk_network({.depth = 5, .weight_std = 1.5, .bias_std = 0.05});
  network.activation = Activation::erf;
  const Matrix x = line_grid(50, -pi, pi);
  const Matrix gram = gram_matrix(network, x, {KernelKind::nngp});
  double trace = 0;
  for (Index i = 0; i < 50; ++i) trace += gram(i, i);
  const Vector variances =
      predict(network, x, x, line_grid(40, -3, 3),
              {.kernel = {.kind = KernelKind::nngp, .ridge = 1e-6 * trace / 50}, .variance = true})
          .variances;
  EXPECT_NEAR(std::ranges::min(variances), 2.03e-7, 5e-10);
  EXPECT_NEAR(std::ranges::max(variances), 1.89e-4, 5e-7);
}

TEST(Predict, WithMorePointsThanParametersTheCurveLevelsOff) {
  const Network network = ntk_network({.depth = 1, .width = 6});
  const Matrix x = normal_matrix(165, 15, 7);
  const Matrix y = normal_matrix(165, 1, 8);
  Matrix residual = y;
  const DenseEigenpairs pairs =
      dense_eigenpairs(gram_matrix(network, x, {KernelKind::finite}), 97, 1);
  const double least = orthogonalize(pairs.vectors, residual.values()) / norm(y);
  const Prediction fitted = predict(network, x, y, x, {.kernel = {KernelKind::finite}});
  // Each unit's 17 parameters have one symmetry, and the readout has a bias.
  EXPECT_EQ(fitted.rank, 6 * 16 + 1);
  residual = fitted.outputs;
  add_scaled(residual.values(), -1, y.values());
  EXPECT_NEAR(norm(residual) / norm(y), least, 1e-9);
  EXPECT_NEAR(kernel_forecast(network, x, y, {.steps = 100'000'000, .kernel = {KernelKind::finite}})
                  .curve.back()
                  .residual,
              least, 1e-3);
}

TEST(LeaveOneOut, AgreesWithLeavingEachOut) {
  const Matrix x = normal_matrix(40, 2, 9);
  const Matrix y = smooth_target(x, 0.5);
  const auto left_out = [&](double ridge) {
    double squares = 0;
    for (Index i = 0; i < x.rows(); ++i) {
      std::vector<Index> others;
      for (Index j = 1; j < x.rows(); ++j) others.push_back((i + j) % x.rows());
      Matrix error = predict(ntk_network(), select_rows(x, others), select_rows(y, others),
                             x.view().slice(i, 1), {.kernel = {.ridge = ridge}})
                         .outputs;
      add_scaled(error.values(), -1, y.row(i));
      squares += square(norm(error));
    }
    return std::sqrt(squares) / norm(y);
  };
  const Regularization chosen = choose_regularization(ntk_network(), x, y);
  EXPECT_NEAR(chosen.ridge_residual, left_out(chosen.ridge), 1e-9);
  EXPECT_LT(chosen.ridge_residual,
            std::min(left_out(2 * chosen.ridge), left_out(chosen.ridge / 2)));
  EXPECT_NEAR(chosen.steps_residual, chosen.ridge_residual, 0.05);
}

TEST(LeaveOneOut, GroupsOfNeighboursAgreeWithAllPoints) {
  const Matrix x = normal_matrix(1500, 2, 10);
  const Matrix y = smooth_target(x, 0.5);
  // A left-out error is (A⁻¹ y)ᵢ / (A⁻¹)ᵢᵢ, where A is the Gram matrix with its ridge.
  const auto left_out = [&](double ridge) {
    const Matrix inverse =
        entries_of(*cholesky_inverse(gram_matrix(ntk_network(), x, {.ridge = ridge}), 0));
    Matrix errors = product(inverse, y);
    for (Index i = 0; i < x.rows(); ++i) scale(errors.row(i), 1 / inverse(i, i));
    return norm(errors) / norm(y);
  };
  const Regularization chosen = choose_regularization(ntk_network(), x, y);
  const double exact = left_out(chosen.ridge);
  EXPECT_NEAR(chosen.ridge_residual, exact, 0.02 * exact);
  EXPECT_LT(exact, std::min(left_out(3 * chosen.ridge), left_out(chosen.ridge / 3)));
  EXPECT_NEAR(chosen.steps_residual, exact, 0.05 * exact);
}

TEST(Tune, FindsTheScaleOfASignal) {
  const Matrix x = line_grid(200, 0, 1);
  const Matrix test_x = line_grid(77, 0.01, 0.99);
  const auto wave = [](Matrix values) {
    for (double& value : values.values()) value = std::sin(40 * pi * value);
    return values;
  };
  std::vector<Network> networks(3, ntk_network());
  for (int i = 0; i < 3; ++i)
    networks[i].encoding = {Encoding::Kind::fourier, 64, std::array{0.5, 15.0, 5000.0}[i]};
  const Matrix test_y = wave(test_x);
  const auto ranked = tune(networks, x, wave(x),
                           {.steps = 1000, .trust = false, .test_x = test_x, .test_y = test_y});
  EXPECT_EQ(ranked[0].network, 1);
  EXPECT_LT(ranked[0].forecast.best.value().residual, 0.1);
  EXPECT_GT(ranked[1].forecast.best.value().residual, 0.8);
}

}  // namespace
}  // namespace tangentia::test
