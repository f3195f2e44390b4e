#include <cmath>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "plain_trainer.hpp"
#include "support.hpp"
#include "tangentia/model.hpp"
#include "tangentia/verify.hpp"

namespace tangentia::test {
namespace {

Matrix wave(const Matrix& x, double k) {
  return of_angle(x, [k](double angle) { return std::sin(k * angle); });
}

// JJᵀ from the Jacobian itself.
Matrix plain_gram(const Network& network, const Weights& weights, const Matrix& x) {
  const Index outputs = weights.back().weights.rows();
  Matrix jacobian(x.rows() * outputs, flattened(weights).cols());
  for (Index row = 0; row < jacobian.rows(); ++row) {
    Vector slopes(outputs);
    slopes[row % outputs] = 1;
    Weights gradient = zeros_like(weights);
    add_plain_gradient(network, weights, x.row(row / outputs), slopes, gradient);
    const Matrix flat = flattened(gradient);
    std::ranges::copy(flat.values(), jacobian.row(row).begin());
  }
  return row_products(jacobian, jacobian);
}

// This ties the initial distributions and the multipliers to the kernels' recursion.
TEST(FiniteKernel, AveragesToTheInfiniteOne) {
  const Matrix x = normal_matrix(4, 3, 2);
  constexpr int kDraws = 24;
  for (Network network : assorted_networks(200)) {
    Matrix sum(4, 4);
    Matrix squares(4, 4);
    for (network.seed = 0; network.seed < kDraws; ++network.seed) {
      const Matrix gram = gram_matrix(network, x, {KernelKind::finite});
      add_scaled(sum.values(), 1.0 / kDraws, gram.values());
      for (Index i = 0; i < 16; ++i) squares.data()[i] += square(gram.data()[i]) / kDraws;
    }
    const Matrix expected = gram_matrix(network, x);
    for (Index i = 0; i < 16; ++i) {
      const double error = std::sqrt((squares.data()[i] - square(sum.data()[i])) / (kDraws - 1));
      EXPECT_NEAR(sum.data()[i], expected.data()[i], 5 * error);
    }
  }
}

TEST(Weights, PairedUnitsStartAtZero) {
  const Network network = two_layer_network({.width = 40, .bias = TwoLayerBias::gaussian});
  const Matrix x = normal_matrix(5, 3, 3);
  EXPECT_LT(largest_entry(plain_outputs(network, initial_weights(network, 3, 2), x)), 1e-15);
}

TEST(Weights, GivenOnesAreUsedAndChecked) {
  Network network = ntk_network({.width = 5});
  const Weights drawn = initial_weights(network, 3, 1);
  network.seed = 9;
  network.weights = drawn;
  EXPECT_EQ(flattened(initial_weights(network, 3, 1)), flattened(drawn));
  EXPECT_THAT([&] { return initial_weights(network, 4, 1); }, RefusesWith("3 inputs"));
  network.layers[0].width = 6;
  EXPECT_THAT([&] { return initial_weights(network, 3, 1); }, RefusesWith("layer 1 needs 6 x 3"));
}

TEST(Train, PicksItsEngineAndPrecision) {
  const Network network = two_layer_network({.width = 20});
  const auto run = [&](const Matrix& x, TrainOptions options = {}, Index outputs = 1) {
    options.steps = 0;
    return train(network, x, normal_matrix(x.rows(), outputs, 4), options);
  };
  EXPECT_EQ(run(circle_grid(9)).engine, Engine::arcs);
  EXPECT_EQ(run(line_grid(9, 0, 1)).engine, Engine::arcs);
  EXPECT_EQ(run(circle_grid(9), {.batch_size = 3}).engine, Engine::fused);
  EXPECT_EQ(run(normal_matrix(9, 2, 5)).engine, Engine::fused);
  EXPECT_EQ(run(normal_matrix(9, 129, 5)).engine, Engine::dense);
  EXPECT_EQ(run(circle_grid(9), {}, 2).engine, Engine::dense);
  EXPECT_THAT([&] { run(normal_matrix(9, 2, 5), {.engine = Engine::arcs}); },
              RefusesWith("circle"));

  Matrix x = normal_matrix(9, 3, 5);
  EXPECT_EQ(run(x).precision, Precision::float32);
  EXPECT_EQ(run(x, {.tolerance = 1e-6}).precision, Precision::float64);
  scale(x.values(), 1e40);
  EXPECT_EQ(run(x).precision, Precision::float64);
}

TEST(Train, AWideNetworkFollowsItsForecastFromEitherStart) {
  const Matrix x = sphere_points(2, 200, 6);
  for (const Start start : {Start::zero, Start::random}) {
    Network network = two_layer_network({.width = 20'000, .weight_std = 3});
    network.start = start;
    const Forecast expected = kernel_forecast(network, x, wave(x, 3));
    const Training result = train(network, x, wave(x, 3));
    EXPECT_NEAR(result.learning_rate, expected.learning_rate, 1e-9);
    EXPECT_NEAR(result.curve[0].fit.residual, expected.curve[0].residual, 1e-12);
    EXPECT_EQ(result.stop, StopReason::converged);
    EXPECT_EQ(result.curve.back().step, result.steps_to_tolerance);
    EXPECT_TRUE(compare(expected, result).follows);
  }
}

TEST(Train, ANarrowNetworkPartsFromItsForecast) {
  const Matrix x = sphere_points(2, 200, 6);
  const Network network = two_layer_network({.width = 200});
  const Agreement agreement = compare(kernel_forecast(network, x, wave(x, 8)),
                                      train(network, x, wave(x, 8), {.steps = 3000}));
  EXPECT_FALSE(agreement.follows);
  EXPECT_TRUE(agreement.parted_at);
}

// The setting of Basri et al.'s figure 6b, whose rate is above the stable limit.
TEST(Train, AClimbOfTheLossIsNoDivergence) {
  const Matrix x = sphere_points(2, 1001, 7);
  Matrix y = wave(x, 4);
  normalize(y.values());
  Network network = two_layer_network({.weight_std = 2.5});
  network.start = Start::random;
  const Training result = train(network, x, y,
                                {.learning_rate = 0.01,
                                 .target_loss = 0.05,
                                 .loss = Loss::half_sse,
                                 .monitors = {.dead_units = true}});
  EXPECT_EQ(result.stop, StopReason::converged);
  EXPECT_GT(square(result.peak_residual) / 2, 1e5);
  EXPECT_GT(result.curve.back().dead_units, 0.3);
}

TEST(Train, DivergenceLeavesOnlyFiniteNumbers) {
  const Matrix x = normal_matrix(20, 3, 8);
  for (const Precision precision : {Precision::float32, Precision::float64}) {
    for (const double rate : {1e3, 1e30, 1e300}) {
      const Training result = train(
          ntk_network({.width = 16}), x, normal_matrix(20, 1, 9),
          {.learning_rate = rate, .precision = precision, .monitors = {true, true, true, true}});
      EXPECT_EQ(result.stop, StopReason::diverged);
      EXPECT_TRUE(result.weights.empty());
      for (const Reading& reading : result.curve) EXPECT_TRUE(std::isfinite(reading.fit.loss));
    }
  }
}

TEST(Train, CancellingKeepsTheCurve) {
  const Matrix x = circle_grid(50);
  int calls = 0;
  const Training result =
      train(two_layer_network({.width = 20}), x, wave(x, 9), {.learning_rate = 1},
            {.progress = [&](const Progress&) { return ++calls <= 33; }});
  EXPECT_EQ(result.stop, StopReason::cancelled);
  EXPECT_EQ(result.curve.back().step, 33);
  EXPECT_FALSE(result.weights.empty());
}

TEST(Train, MiniBatchesStopSoonAfterTheTolerance) {
  const Matrix x = sphere_points(3, 400, 10);
  const Matrix y = random_polynomial(x, 2, 10);
  TrainOptions options{.steps = 5000, .tolerance = 0.1, .batch_size = 50};
  const Network network = two_layer_network({.width = 300});
  const Training result = train(network, x, y, options);
  ASSERT_EQ(result.stop, StopReason::converged);
  for (Index step = 0; step <= result.steps; ++step) options.at.push_back(step);
  EXPECT_TRUE(steps_agree(train(network, x, y, options).steps, result.steps));
}

TEST(Monitors, AgreeWithDirectCounts) {
  const Matrix x = normal_matrix(30, 2, 11);
  const Matrix y = normal_matrix(30, 2, 12);
  const Matrix test_x = normal_matrix(9, 2, 13);
  Matrix test_y(9, 2);
  for (Index i = 0; i < 9; ++i) test_y(i, i % 2) = 1;
  const Network network = standard_network({.depth = 1, .width = 25, .bias_std = 2});
  const Training result = train(network, x, y,
                                {.steps = 200,
                                 .precision = Precision::float64,
                                 .test_x = test_x,
                                 .test_y = test_y,
                                 .monitors = {true, true, true, true},
                                 .snapshots = {200}});
  const Reading& reading = result.curve.back();
  const Weights initial = initial_weights(network, 2, 2);

  double flips = 0;
  double dead = 0;
  for (Index j = 0; j < 25; ++j) {
    bool ever_on = false;
    for (Index i = 0; i < 30; ++i) {
      const auto on = [&](const Weights& weights) {
        return dot(weights[0].weights.row(j), x.row(i)) + weights[0].bias[j] > 0;
      };
      flips += on(initial) != on(result.weights);
      ever_on |= on(result.weights);
    }
    dead += !ever_on;
  }
  EXPECT_GT(flips * dead, 0);
  EXPECT_EQ(reading.flips, flips / 750);
  EXPECT_EQ(reading.dead_units, dead / 25);

  const auto relative_change = [](Matrix now, const Matrix& before) {
    add_scaled(now.values(), -1, before.values());
    return norm(now) / norm(before);
  };
  const auto moved = [&](int l) {
    return relative_change(flattened({result.weights[l]}), flattened({initial[l]}));
  };
  EXPECT_NEAR(reading.distance.value(), std::max(moved(0), moved(1)), 1e-13);
  EXPECT_NEAR(
      reading.drift.value(),
      relative_change(plain_gram(network, result.weights, x), plain_gram(network, initial, x)),
      1e-12);

  Matrix f = plain_outputs(network, result.weights, test_x);
  add_scaled(f.values(), -1, plain_outputs(network, initial, test_x).values());
  EXPECT_LT(largest_difference(result.snapshots.at(0).outputs, f), 1e-13);
  double right = 0;
  for (Index i = 0; i < 9; ++i) right += (f(i, 0) > f(i, 1)) == (test_y(i, 0) > test_y(i, 1));
  const Fit test = reading.test.value();
  EXPECT_EQ(test.accuracy, right / 9);
  EXPECT_FALSE(reading.fit.accuracy) << "the training target is no classes";
  EXPECT_NEAR(test.residual, relative_change(f, test_y), 1e-13);
  EXPECT_NEAR(test.loss, square(test.residual * norm(test_y)) / 18, 1e-13);
}

TEST(Train, CrossEntropyStartsAtTheLogOfTheClasses) {
  const Matrix y{{1, 0, 0}, {0, 0, 1}};
  const TrainOptions options{.loss = Loss::cross_entropy};
  const Network network = ntk_network({.width = 8});
  EXPECT_NEAR(train(network, circle_grid(2), y, options).curve[0].fit.loss, std::log(3), 1e-12);
  EXPECT_THAT([&] { return train(network, circle_grid(2), normal_matrix(2, 3, 1), options); },
              RefusesWith("probabilities"));
}

TEST(Train, RefusesANetworkThatCannotFit) {
  EXPECT_THAT(
      [] { return train(ntk_network({.width = 900'000'000}), circle_grid(2), Matrix{{1}, {2}}); },
      RefusesWith("GB"));
}

}  // namespace
}  // namespace tangentia::test
