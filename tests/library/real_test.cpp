#include <cmath>

#include "backend/cpu/vectors.hpp"
#include "plain_trainer.hpp"
#include "support.hpp"
#include "tangentia/differentiable.hpp"
#include "tangentia/tune.hpp"

namespace tangentia::test {
namespace {

struct Bumps {
  Matrix x = normal_matrix(120, 4, 1);
  Matrix y = target_at(x);
  Matrix test_x = normal_matrix(80, 4, 2);
  Matrix test_y = target_at(test_x);

  static Matrix target_at(const Matrix& points) {
    Matrix values = normal_matrix(points.rows(), 1, static_cast<int>(points.rows()));
    for (Index i = 0; i < points.rows(); ++i)
      values(i, 0) = 0.4 * values(i, 0) + std::sin(2 * points(i, 0)) + points(i, 1) * points(i, 2);
    return values;
  }

  [[nodiscard]] Training trained(const Network& network, const Forecast& expected,
                                 const ForecastOptions& options) const {
    return train(network, x, y,
                 {.learning_rate = expected.learning_rate,
                  .steps = options.steps,
                  .tolerance = options.tolerance,
                  .at = options.at,
                  .momentum = options.momentum,
                  .test_x = options.test_x,
                  .test_y = options.test_y});
  }
};

// Outputs that are the weights times fixed gains, whose descent has a closed form.
class DiagonalModel final : public DifferentiableModel {
 public:
  static constexpr Index kSize = 60;
  static double gain(Index i) { return std::pow(0.9, i); }

  [[nodiscard]] Index points() const override { return kSize; }
  [[nodiscard]] Vector initial_weights() const override { return Vector(kSize); }
  [[nodiscard]] Matrix outputs(const Vector& weights, std::span<const Index> rows) const override {
    Matrix values(std::ssize(rows), 1);
    for (Index i = 0; i < values.rows(); ++i) values(i, 0) = gain(rows[i]) * weights[rows[i]];
    return values;
  }
  [[nodiscard]] Matrix push(const Vector& /*weights*/, std::span<const Index> rows,
                            const Vector& direction) const override {
    return outputs(direction, rows);
  }
  [[nodiscard]] Vector pull(const Vector& /*weights*/, std::span<const Index> rows,
                            MatrixView slopes) const override {
    Vector gradient(kSize);
    for (Index i = 0; i < slopes.rows(); ++i) gradient[rows[i]] = gain(rows[i]) * slopes(i, 0);
    return gradient;
  }
};

TEST(RealNetwork, LeapsOfAnyModelMatchAClosedForm) {
  constexpr Index kSize = DiagonalModel::kSize;
  const Matrix y = Matrix::column(Vector(kSize, 1));
  const auto exact = [&](Index step) {
    double squares = 0;
    for (Index i = 0; i < kSize; ++i)
      squares += std::pow(1 - square(DiagonalModel::gain(i)), 2 * step) / kSize;
    return std::sqrt(squares);
  };
  const RealForecast real =
      follow(DiagonalModel(), y, {.learning_rate = kSize, .effort = HUGE_VAL});
  EXPECT_EQ(real.method, RealMethod::leaps);
  EXPECT_FALSE(real.at_edge);
  EXPECT_GT(exact(real.interval.lower), 0.05);
  EXPECT_LT(exact(real.interval.upper.value()), 0.05);
  EXPECT_LT(real.gradients, real.followed_steps / 10);
  for (const CurvePoint& point : real.curve)
    EXPECT_NEAR(point.residual, exact(point.step), 0.01) << point.step;
}

TEST(RealNetwork, AShortRunIsTextbookTraining) {
  const Bumps data;
  const Network network = pytorch_network({.width = 32});
  const Forecast result = forecast(network, data.x, data.y,
                                   {.steps = 60,
                                    .tolerance = 0,
                                    .momentum = 0.5,
                                    .kernel = {KernelKind::finite},
                                    .precision = Precision::float64});
  const RealForecast& real = result.real.value();
  EXPECT_EQ(real.method, RealMethod::trained);
  const Weights weights =
      plain_training(network, data.x, data.y,
                     {.learning_rate = result.learning_rate, .steps = 60, .momentum = 0.5});
  Matrix residual = plain_outputs(network, weights, data.x);
  add_scaled(residual.values(), -1, data.y.values());
  EXPECT_NEAR(real.curve.back().residual, norm(residual) / norm(data.y), 1e-12);
}

// The promises are statistical. benchmarks/real_suites.py measures them at length.
TEST(RealNetwork, LeapsAgreeWithTraining) {
  const Bumps data;
  int held = 0;
  int close = 0;
  int at_edge = 0;
  for (const auto& [momentum, slowing] : {std::pair(0.0, 1), {0.0, 8}, {0.5, 1}, {0.8, 16}}) {
    for (const Network& network : {ntk_network({.width = 48}), pytorch_network({.width = 48}),
                                   two_layer_network({.width = 400})}) {
      ForecastOptions options{.tolerance = 0.08, .momentum = momentum, .trust = false};
      options.learning_rate = forecast(network, data.x, data.y, options).learning_rate / slowing;
      options.trust = true;
      const Forecast result = forecast(network, data.x, data.y, options);
      const RealForecast& real = result.real.value();
      const Index truth = data.trained(network, result, options).steps_to_tolerance.value();
      const double error = std::abs(std::log(static_cast<double>(real.steps_to_tolerance.value()) /
                                             static_cast<double>(truth)));
      held += real.interval.holds(truth);
      close += error < std::log(real.at_edge ? 1.25 : 1.1);
      at_edge += real.at_edge;
    }
  }
  EXPECT_GE(held, 10);
  EXPECT_GE(close, 10);
  EXPECT_GE(at_edge, 2);
}

TEST(RealNetwork, FindsTheBestStop) {
  const Bumps data;
  const Network network = ntk_network({.width = 48});
  ForecastOptions options{.learning_rate = 0.02,
                          .steps = 40'000,
                          .tolerance = 0,
                          .test_x = data.test_x,
                          .test_y = data.test_y};
  const Forecast result = forecast(network, data.x, data.y, options);
  const TestPoint best = result.real.value().best.value();
  options.at = log_spaced_steps(options.steps);
  options.at.push_back(best.step);
  double least = HUGE_VAL;
  double there = 0;
  for (const Reading& reading : data.trained(network, result, options).curve) {
    least = std::min(least, reading.test.value().residual);
    if (reading.step == best.step) there = reading.test.value().residual;
  }
  EXPECT_NEAR(there, least, 0.005);
  EXPECT_NEAR(best.residual, there, 0.005);
}

TEST(RealNetwork, ASmallEffortRepeatsExactlyAndNamesOneThatFinishes) {
  const Bumps data;
  const Network network = ntk_network({.width = 48});
  ForecastOptions options{.effort = 0.005};
  const RealForecast cut = forecast(network, data.x, data.y, options, {.threads = 1}).real.value();
  EXPECT_EQ(cut.limit, RealLimit::effort);
  EXPECT_GT(cut.steps_to_tolerance, cut.followed_steps);
  EXPECT_NEAR(cut.effort, options.effort, 0.02 * options.effort);
  EXPECT_EQ(forecast(network, data.x, data.y, options, {.threads = 2}).real.value().interval.upper,
            cut.interval.upper);
  options.effort = cut.effort_needed.value();
  const RealForecast whole = forecast(network, data.x, data.y, options).real.value();
  EXPECT_EQ(whole.limit, RealLimit::none);
  EXPECT_GT(cut.interval.upper.value() * whole.interval.lower,
            whole.interval.upper.value() * cut.interval.lower);
}

TEST(RealNetwork, OneThatIsTooLargeGetsTheKernelsAnswer) {
  const Bumps data;
  const Forecast slow = forecast(ntk_network({.width = 16'000}), data.x, data.y);
  EXPECT_EQ(slow.real.value().method, RealMethod::linear);
  EXPECT_EQ(slow.real.value().steps_to_tolerance, slow.steps_to_tolerance);
  EXPECT_EQ(forecast(ntk_network(), data.x, data.y, {}, {.memory = 3e7}).real.value().limit,
            RealLimit::memory);
}

TEST(RealNetwork, DivergesWhereTrainingDoes) {
  const Bumps data;
  const Network network = ntk_network({.width = 48});
  const ForecastOptions options{.learning_rate = 1e4, .steps = 1000};
  const Forecast result = forecast(network, data.x, data.y, options);
  const Training trained = data.trained(network, result, options);
  ASSERT_EQ(trained.stop, StopReason::diverged);
  EXPECT_EQ(result.real.value().diverged_at, trained.steps);
  EXPECT_FALSE(result.real.value().steps_to_tolerance);
}

TEST(RealNetwork, RepeatsAreTheFollowingSeeds) {
  const Bumps data;
  Network network = ntk_network({.width = 48});
  ForecastOptions options{.tolerance = 0.3, .repeats = 3};
  const auto repeats = forecast(network, data.x, data.y, options).real.value().repeats;
  ASSERT_EQ(repeats.size(), 3);
  EXPECT_NE(repeats[0], repeats[2]);
  network.seed += 2;
  options.repeats = 1;
  EXPECT_EQ(forecast(network, data.x, data.y, options).real.value().steps_to_tolerance, repeats[2]);
}

// At infinite width these have one kernel, so only the real networks can tell them apart.
TEST(RealNetwork, DecidesATuning) {
  const Bumps data;
  const std::vector networks{ntk_network({.width = 2}), ntk_network({.width = 64})};
  const std::vector<Candidate> ranked =
      tune(networks, data.x, data.y, {.steps = 500, .test_x = data.test_x, .test_y = data.test_y});
  EXPECT_EQ(ranked[0].network, 1);
  EXPECT_NEAR(ranked[0].forecast.best.value().residual, ranked[1].forecast.best.value().residual,
              1e-6);
}

}  // namespace
}  // namespace tangentia::test
