#include <cmath>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "plain_trainer.hpp"
#include "support.hpp"
#include "tangentia/model.hpp"

namespace tangentia::test {
namespace {

// Trains for 100 steps, and compares every weight with the plain implementation.
void expect_plain_result(const Network& network, const Matrix& x, const Matrix& y,
                         TrainOptions options) {
  options.tolerance = 0;
  options.steps = std::min<Index>(options.steps, 100);
  options.precision = Precision::float64;
  const Training result = train(network, x, y, options);
  ASSERT_EQ(result.stop, StopReason::out_of_steps);
  options.learning_rate = result.learning_rate;
  const Weights expected = plain_training(network, x, y, options);
  const Matrix plain = flattened(expected);
  EXPECT_LT(largest_difference(flattened(result.weights), plain), 1e-11 * largest_entry(plain));
  EXPECT_GT(largest_difference(flattened(initial_weights(network, x.cols(), y.cols())), plain),
            1e-5);
  if (options.loss == Loss::cross_entropy) return;
  Matrix residual = evaluate(network, expected, x);
  add_scaled(residual.values(), -1, y.values());
  EXPECT_NEAR(result.curve.back().fit.residual, norm(residual) / norm(y), 1e-10);
}

Matrix with_ties(const Matrix& x) {
  std::vector<Index> rows{3, 3, 0, 7};
  for (Index i = 0; i < x.rows(); ++i) rows.push_back(i);
  return select_rows(x, rows);
}

// Large biases make many units on, or off, at every point.
std::vector<Network> shallow_networks(Index width) {
  std::vector<Network> networks{ntk_network({.depth = 1, .width = width, .bias_std = 2}),
                                standard_network({.depth = 1, .width = width, .bias_std = 0})};
  using enum TwoLayerBias;
  for (const TwoLayerBias bias : {none, zero, homogeneous, gaussian}) {
    networks.push_back(two_layer_network({.width = width, .bias = bias}));
  }
  networks.back().start = Start::random;
  freeze(networks.emplace_back(networks.front()), 0);
  return networks;
}

TEST(Engines, AllFollowThePlainImplementationOnCirclesAndLines) {
  const Arc gapped[] = {{-3, -2}, {0.3, 0.9}};
  Matrix wide = sphere_points(2, 21, 1);
  scale(wide.values(), 7);
  for (const Matrix& x :
       {with_ties(sphere_points(2, 67, 1)), with_ties(arc_grid(gapped, 18)), wide, circle_grid(1),
        circle_grid(2), with_ties(line_grid(21, -1, 1)), line_grid(40, 2, 3), Matrix{{0.5}}}) {
    for (const Network& network : shallow_networks(37)) {
      for (const Engine engine : {Engine::arcs, Engine::fused, Engine::dense}) {
        SCOPED_TRACE(testing::Message() << x.rows() << " points, engine " << int(engine));
        expect_plain_result(network, x, normal_matrix(x.rows(), 1, 2), {.engine = engine});
      }
    }
  }
}

TEST(Engines, ACircleThatWasSavedInFloat32TakesTheArcs) {
  Matrix x = sphere_points(2, 500, 4);
  for (double& value : x.values()) value = static_cast<float>(value);
  const Matrix y = normal_matrix(500, 1, 2);
  for (const Network& network : shallow_networks(37)) {
    EXPECT_EQ(train(network, x, y, {.steps = 1}).engine, Engine::arcs);
    expect_plain_result(network, x, y, {.engine = Engine::arcs});
  }
}

TEST(Engines, ArcsThatJumpFarAreFoundAgain) {
  const Matrix x = sphere_points(2, 500, 3);
  const Network network = two_layer_network({.width = 150, .weight_std = 0.01});
  expect_plain_result(network, x, of_angle(x, [](double angle) { return std::sin(3 * angle); }),
                      {.engine = Engine::arcs});
}

TEST(Engines, FusedFollowsThePlainImplementationInEachDimension) {
  for (const Index dimension : {3, 4, 5, 6, 10, 33, 128}) {
    const bool large = dimension == 3 || dimension == 10;
    const Matrix x = with_ties(normal_matrix(large ? 263 : 19, dimension, 4));
    expect_plain_result(shallow_networks(large ? 275 : 21)[0], x, normal_matrix(x.rows(), 1, 5),
                        {.engine = Engine::fused});
  }
  expect_plain_result(shallow_networks(19)[0], normal_matrix(4301, 3, 4), normal_matrix(4301, 1, 5),
                      {.steps = 3, .engine = Engine::fused});
}

TEST(Engines, DenseFollowsThePlainImplementationOnEveryNetwork) {
  const Matrix x = with_ties(normal_matrix(19, 15, 6));
  for (Network network : assorted_networks(19)) {
    for (const Loss loss : {Loss::half_mse, Loss::half_sse}) {
      const Matrix y = normal_matrix(x.rows(), loss == Loss::half_mse ? 3 : 1, 7);
      // So narrow a network oscillates at the default rate, which amplifies rounding a millionfold.
      const double rate = train(network, x, y, {.steps = 0, .loss = loss}).learning_rate / 4;
      expect_plain_result(network, x, y, {.learning_rate = rate, .loss = loss});
      network.start = Start::random;
    }
  }
}

TEST(Engines, DenseFollowsThePlainImplementationOnEveryActivation) {
  const Matrix x = normal_matrix(21, 3, 6);
  using enum Activation;
  for (const Activation activation : {leaky_relu, erf, gelu, sine, tanh, sigmoid, silu}) {
    for (Network network : {ntk_network({.depth = 3, .width = 19, .residual = true}),
                            pytorch_network({.width = 19})}) {
      network.activation = activation;
      expect_plain_result(network, x, normal_matrix(21, 2, 7), {.learning_rate = 0.005});
    }
  }
  expect_plain_result(siren_network({.width = 19}), x, normal_matrix(21, 1, 7),
                      {.learning_rate = 1e-6});
}

TEST(Engines, DenseSumsOverChunksAndBlocks) {
  expect_plain_result(ntk_network({.depth = 1, .width = 4101}), normal_matrix(530, 2, 8),
                      normal_matrix(530, 2, 9), {.steps = 2});
  expect_plain_result(ntk_network({.depth = 3, .width = 141, .residual = true}),
                      normal_matrix(50, 140, 8), normal_matrix(50, 17, 9), {.steps = 3});
}

TEST(Engines, DenseSumsOverPartsOfALargeBatch) {
  const Network network = ntk_network({.depth = 2, .width = 19, .residual = true});
  const Matrix x = normal_matrix(20'003, 3, 8);
  const Matrix y = normal_matrix(20'003, 2, 9);
  expect_plain_result(network, x, y, {.learning_rate = 0.1, .steps = 2});
  // The last batch has fewer points than there are parts.
  expect_plain_result(network, x, y, {.learning_rate = 0.1, .steps = 3, .batch_size = 10'000});
}

TEST(Optimizers, FollowThePlainImplementation) {
  const Matrix x = normal_matrix(29, 4, 10);
  Matrix classes(29, 3);
  for (Index i = 0; i < 29; ++i) classes(i, i % 3) = 1;
  const Network deep = standard_network({.depth = 3, .width = 18, .residual = true});
  for (const Index batch : {0, 8}) {
    for (const Loss loss : {Loss::half_mse, Loss::mse, Loss::half_sse, Loss::cross_entropy}) {
      expect_plain_result(deep, x, classes, {.loss = loss, .momentum = 0.8, .batch_size = batch});
      expect_plain_result(ntk_network({.width = 18}), x, classes,
                          {.loss = loss, .optimizer = Optimizer::adam, .batch_size = batch});
    }
    expect_plain_result(
        two_layer_network({.width = 50}), x, normal_matrix(29, 1, 11),
        {.optimizer = Optimizer::adam, .batch_size = batch, .engine = Engine::fused});
  }
}

// The steps are below the spacing of the weights in float32, so they must be summed apart.
TEST(Engines, Float32KeepsStepsThatAreTinyBesideTheWeights) {
  const Matrix x = sphere_points(2, 45, 12);
  const Matrix y = of_angle(x, [](double angle) { return std::cos(angle); });
  const Network network = two_layer_network({.width = 202, .weight_std = 100});
  for (const Engine engine : {Engine::arcs, Engine::fused, Engine::dense}) {
    const auto moved = [&](Precision precision) {
      const TrainOptions options{
          .learning_rate = 1e-4, .steps = 50, .precision = precision, .engine = engine};
      return train(network, x, y, options).last.value().distance.value();
    };
    EXPECT_NEAR(moved(Precision::float32) / moved(Precision::float64), 1, 1e-3);
  }
}

TEST(Engines, GiveTheSameRunOnAnyNumberOfThreads) {
  const Matrix x = normal_matrix(301, 5, 13);
  const Matrix y = normal_matrix(301, 1, 14);
  for (Network network : {ntk_network({.width = 70}), two_layer_network({.width = 600})}) {
    for (const Index batch : {0, 200}) {
      const auto with = [&](int threads) {
        return flattened(
            train(network, x, y, {.steps = 5, .batch_size = batch}, {threads}).weights);
      };
      const Matrix alone = with(1);
      EXPECT_EQ(alone, with(3));
      ++network.seed;
      EXPECT_NE(alone, with(1));
    }
  }
}

// XXᵀ ∘ (J' Jᵀ) / nm applied to r, over the units with the given sign.
Vector half_kernel_times(const Matrix& x, const Weights& now, const Weights& before, double sign,
                         const Vector& r) {
  const Matrix z_now = row_products(x, now[0].weights);
  const Matrix z_before = row_products(x, before[0].weights);
  Vector result(r.size());
  for (Index j = 0; j < z_now.cols(); ++j) {
    if (before[1].weights(0, j) != sign) continue;
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index k = 0; k < x.rows(); ++k) {
        if (z_now(i, j) <= 0 || z_before(k, j) <= 0) continue;
        result[i] += dot(x.row(i), x.row(k)) * r[k] / static_cast<double>(z_now.size());
      }
    }
  }
  return result;
}

TEST(Theorems, SuYangTheorem1BoundsEachEntryOfTheNextResidual) {
  for (int seed = 0; seed < 12; ++seed) {
    const Engine engine = std::array{Engine::arcs, Engine::fused, Engine::dense}[seed % 3];
    const double rate = std::array{0.5, 5.0, 20.0, 50.0}[seed % 4];
    const Matrix x = sphere_points(2 + 3 * (seed % 3), 17, seed);
    const Matrix y = normal_matrix(17, 1, seed);
    Network network = two_layer_network({.width = 30, .bias = TwoLayerBias::none});
    network.seed = seed;
    const auto after = [&](Index steps) {
      const Weights weights = train(network, x, y,
                                    {.learning_rate = rate,
                                     .steps = steps,
                                     .tolerance = 0,
                                     .precision = Precision::float64,
                                     .engine = engine})
                                  .weights;
      Vector r(y.values().begin(), y.values().end());
      add_scaled(r, -1, plain_outputs(network, weights, x).values());
      return std::pair(weights, r);
    };
    for (Index step = 0; step < 5; ++step) {
      const auto [before, r] = after(step);
      const auto [now, next] = after(step + 1);
      for (const double sign : {1.0, -1.0}) {
        Vector bound = r;
        add_scaled(bound, -rate, half_kernel_times(x, now, before, sign, r));
        add_scaled(bound, -rate, half_kernel_times(x, before, before, -sign, r));
        for (Index i = 0; i < 17; ++i)
          EXPECT_GE(sign * (next[i] - bound[i]), -1e-13 * rate * norm(r));
      }
    }
  }
}

TEST(Theorems, BasriTheorem2NoOddFrequencyWithoutABias) {
  const Matrix x = circle_grid(60);
  for (int seed = 0; seed < 9; ++seed) {
    const double k = 3 + 2 * seed;
    const Matrix y = of_angle(x, [k](double angle) { return std::sin(k * angle + 1); });
    Network network = seed % 2 == 0 ? two_layer_network({.width = 41, .bias = TwoLayerBias::none})
                                    : ntk_network({.depth = 1, .width = 41, .bias_std = 0});
    network.start = Start::random;
    network.seed = seed;
    const Training result =
        train(network, x, y,
              {.learning_rate = 0.05,
               .steps = 300,
               .optimizer = Optimizer::adam,
               .precision = Precision::float64,
               .engine = std::array{Engine::arcs, Engine::fused, Engine::dense}[seed % 3],
               .snapshots = {0, 10, 300}});
    ASSERT_EQ(result.snapshots.size(), 3);
    for (const Snapshot& snapshot : result.snapshots) {
      EXPECT_NEAR(dot(snapshot.outputs.values(), y.values()), 0, 1e-12);
    }
    for (const Reading& reading : result.curve) EXPECT_GE(reading.fit.residual, 1 - 1e-13);
  }
}

}  // namespace
}  // namespace tangentia::test
