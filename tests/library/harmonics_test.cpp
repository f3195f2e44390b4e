#include <boost/math/special_functions/spherical_harmonic.hpp>
#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "support.hpp"
#include "tangentia/bounds.hpp"

namespace tangentia::test {
namespace {

using std::numbers::pi;

SphereFunction pointwise(const std::function<double(std::span<const double>)>& function) {
  return [function](MatrixView x) {
    Matrix y(x.rows(), 1);
    for (Index i = 0; i < x.rows(); ++i) y(i, 0) = function(x.row(i));
    return y;
  };
}

// A sum of zonal harmonics about an oblique axis, with the given mean square at each frequency.
SphereFunction with_energies(Index dimension, const Vector& energies) {
  const Matrix axis = sphere_points(dimension, 1, 77);
  const std::vector<Wide> counts = multiplicities(dimension, std::ssize(energies));
  return pointwise([=](std::span<const double> x) {
    double sum = 0;
    for (Index k = 0; k < std::ssize(energies); ++k) {
      if (energies[k] > 0)
        sum += std::sqrt(energies[k] * counts[k].to_double()) *
               zonal(dimension, k, dot(x, axis.row(0)));
    }
    return sum;
  });
}

TEST(Harmonics, CountsThem) {
  EXPECT_EQ(multiplicities(6, 9)[9], Wide(1210));
  EXPECT_EQ(multiplicities(2, 9)[9], Wide(2));
}

TEST(Harmonics, ZonalOnesHoldOnTheCircleAndAtHighDegree) {
  EXPECT_NEAR(zonal(2, 3, 0.5), -1, 1e-15);
  EXPECT_NEAR(zonal(3, 87, 0.3), -0.08725288586546, 1e-14);
}

TEST(Harmonics, ObeyTheAdditionTheorem) {
  for (const auto& [dimension, highest] : {std::pair(2, 300), {3, 300}, {4, 6}, {9, 3}}) {
    const Matrix x = sphere_points(dimension, 2, 1);
    const Matrix values = harmonics(x, highest);
    Index first = 0;
    for (Index k = 0; k <= highest; ++k) {
      const double count = multiplicities(dimension, k)[k].to_double();
      const auto of = [&](Index i) { return values.row(i).subspan(first, std::lround(count)); };
      EXPECT_NEAR(dot(of(0), of(1)) / count, zonal(dimension, k, dot(x.row(0), x.row(1))), 1e-12);
      first += std::lround(count);
    }
    EXPECT_EQ(first, values.cols());
  }
}

TEST(Harmonics, OnTheGlobeAreBoosts) {
  const Matrix values = harmonics(Matrix{{2 * std::cos(0.7), 2 * std::sin(0.7) * std::cos(2.0),
                                          2 * std::sin(0.7) * std::sin(2.0)}},
                                  40);
  for (const int order : {1, 2, 17, 40}) {
    const auto expected = boost::math::spherical_harmonic(40, order, 0.7, 2.0) * std::sqrt(8 * pi) *
                          std::pow(-1, order);
    EXPECT_NEAR(values(0, 1600 + 2 * order - 1), expected.real(), 1e-12);
    EXPECT_NEAR(values(0, 1600 + 2 * order), expected.imag(), 1e-12);
  }
}

TEST(SplitFunction, IsExactOnTheCircleAndTheGlobe) {
  for (const auto& [dimension, highest] : {std::pair(2, 243), {3, 36}}) {
    Vector energies(highest + 1);
    energies[0] = 1;
    energies[3] = 2;
    energies[highest] = 5;
    const FrequencySplit split = split_function(with_energies(dimension, energies), dimension);
    EXPECT_EQ(split.rest, 0);
    EXPECT_NEAR(split.energy, 8, 1e-10);
    for (Index k = 0; k <= highest; ++k)
      EXPECT_NEAR(split.shares[k], energies[k] / 8, energies[k] * 1e-12);
  }
}

TEST(SplitFunction, LeavesTheRestOfAJump) {
  const FrequencySplit split =
      split_function(pointwise([](auto x) { return x[1] > 0 ? 1 : -1; }), 2);
  for (const int k : {1, 3, 101}) EXPECT_NEAR(split.shares[k], 8 / square(pi * k), 1e-8);
  EXPECT_NEAR(split.rest, 4 / (pi * pi * split.shares.size()), 1e-5);
}

TEST(SplitFunction, SamplesHigherDimensionsWithinItsErrors) {
  const Vector energies{0, 0.2, 0, 0.3, 0.5};
  for (const Index dimension : {4, 10}) {
    const FrequencySplit split = split_function(with_energies(dimension, energies), dimension);
    for (Index k = 0; k < 5; ++k) EXPECT_NEAR(split.shares[k], energies[k], 4 * split.errors[k]);
    EXPECT_LT(split.errors[4], 0.05);
    EXPECT_EQ(split.shares[5] + split.shares[6] + split.rest, 0);
  }
  // relu(t) has half of its energy at frequency 1, in every dimension.
  const FrequencySplit kinked =
      split_function(pointwise([](auto x) { return std::max(x[0], 0.0); }), 30);
  EXPECT_NEAR(kinked.shares[1], 0.5, 4 * kinked.errors[1]);
}

TEST(SplitSamples, IsExactForLowFrequencies) {
  for (const Index dimension : {2, 3, 6}) {
    const Matrix x = sphere_points(dimension, 600, 2);
    const FrequencySplit split = split_samples(x, with_energies(dimension, {0, 1, 0, 3})(x));
    EXPECT_NEAR(split.shares[1], 0.25, 1e-12);
    EXPECT_NEAR(split.shares[3], 0.75, 1e-12);
    EXPECT_TRUE(split.uniform);
  }
}

TEST(SplitSamples, ErrorsDescribeTheScatter) {
  // Frequency 4 is beyond the least-squares fit here, and a fifth of the energy is noise.
  constexpr int kRepeats = 30;
  double scatter[2] = {};
  for (int seed = 0; seed < kRepeats; ++seed) {
    const Matrix x = sphere_points(6, 700, seed);
    Matrix y = with_energies(6, {0, 0.4, 0, 0, 0.4})(x);
    add_noise(y.view(), std::sqrt(0.2), seed);
    const FrequencySplit split = split_samples(x, y);
    for (const int k : {1, 4})
      scatter[k / 4] += square((split.shares.at(k) - 0.4) / split.errors[k]) / kRepeats;
  }
  for (const double mean_square : scatter)
    EXPECT_THAT(std::sqrt(mean_square), testing::DoubleNear(1.2, 0.8));
}

TEST(SplitSamples, NoticesUnevenPoints) {
  const Arc half[] = {{0, pi}};
  const Matrix x = arc_points(half, 500, 3);
  EXPECT_FALSE(split_samples(x, normal_matrix(500, 1, 4)).uniform);
  EXPECT_THAT([&] { return frequency_meters(x, std::vector<Index>{9}); },
              RefusesWith("cannot tell frequency 9"));
}

TEST(InfiniteSamples, AreTheLimitOfAFineGrid) {
  const SphereFunction target = pointwise([](auto x) { return std::exp(2 * x[0]) * x[1]; });
  const Matrix x = circle_grid(3000);
  for (const Network& network : {ntk_network(), two_layer_network({.bias = TwoLayerBias::none})}) {
    const ForecastOptions options{.learning_rate = 0.5, .steps = 10'000, .tolerance = 0.6};
    const Forecast limit = forecast(network, Sphere{}, split_function(target, 2), options);
    const Forecast finite = kernel_forecast(network, x, target(x), options);
    EXPECT_EQ(limit.steps_to_tolerance.value(), finite.steps_to_tolerance.value());
    EXPECT_NEAR(limit.floor.value(), finite.floor.value(), 1e-9);
    EXPECT_NEAR(limit.max_learning_rate / finite.max_learning_rate, 1, 1e-5);
    ASSERT_EQ(limit.curve.size(), finite.curve.size());
    for (std::size_t i = 0; i < limit.curve.size(); ++i)
      EXPECT_NEAR(limit.curve[i].residual, finite.curve[i].residual, 1e-3);
  }
}

TEST(Bounds, ReproduceTheTableOfCorollary3) {
  // D, the degree, μ, γ, the least n, m there, and n, m and T for a floor of 0.1.
  const double table[][9] = {{3, 1, 0.1502, 0.1320, 5.4e4, 2.3e10, 1.1e7, 3.8e9, 136},
                             {3, 2, 0.01816, 0.01480, 4.3e6, 4.7e14, 8.6e8, 3.2e13, 1500},
                             {5, 1, 0.08810, 0.08095, 1.4e5, 3.0e11, 2.9e7, 3.5e10, 251},
                             {5, 2, 0.007154, 0.006283, 2.4e7, 3.0e16, 4.8e9, 1.7e15, 4140},
                             {10, 1, 0.04329, 0.04135, 5.5e5, 8.2e12, 1.1e8, 7.4e11, 561},
                             {10, 2, 0.001942, 0.001814, 2.9e8, 9.4e18, 5.7e10, 4.2e17, 17000}};
  for (const auto& row : table) {
    const Matrix x = sphere_points(std::lround(row[0]), 150, 5);
    const Matrix y = random_polynomial(x, std::lround(row[1]), 6);
    const Bounds result =
        bounds(two_layer_network({.width = 500, .bias = TwoLayerBias::gaussian}), x, y,
               SphereData{{x.cols()}, x, split_samples(x, y)}, {.degree = std::lround(row[1])});
    const auto& [least, useful] = result.corollary_3.value();
    const double found[] = {result.cut.eigenvalue, result.cut.gap,   least.samples, least.min_width,
                            useful.samples,        useful.min_width, useful.steps};
    // The table's rounding: four digits, and then two.
    for (int i = 0; i < 7; ++i) EXPECT_NEAR(found[i] / row[i + 2], 1, i < 2 ? 5e-4 : 0.05);
    EXPECT_NEAR(useful.floor, 0.1, 1e-12);
    EXPECT_TRUE(result.proven);
    EXPECT_EQ(result.approximation_error, 0);
    EXPECT_LT(result.eigenvalue_distance, result.eigenvalue_bound);
    EXPECT_GT(result.smallest_eigenvalue_steps.value_or(HUGE_VAL),
              result.forecast.steps_to_tolerance.value());
    const Guarantee& three = result.theorem_3;
    for (const CurvePoint& point : result.forecast.curve) {
      ASSERT_LE(point.residual * result.initial_error,
                std::pow(1 - three.rate, point.step) + three.floor / 2);
    }
  }
}

// For cos kθ at large odd k, yᵀG⁻¹y tends to π² k² under Basri et al.'s kernel (11).
TEST(Bounds, GeneralizationAgreesFromDataAndFromFrequencies) {
  const Matrix x = circle_grid(400);
  const Matrix y = of_angle(x, [](double angle) { return std::cos(9 * angle); });
  const SphereData data{{}, x, split_samples(x, y)};
  const Bounds result =
      bounds(two_layer_network({.width = 50, .bias = TwoLayerBias::homogeneous}), x, y, data);
  const double expected = std::sqrt(2 * square(9 * pi) / 400);
  EXPECT_NEAR(result.generalization, expected, 0.002 * expected);
  EXPECT_NEAR(result.generalization_by_frequency.value(), expected, 1e-9);
  EXPECT_NEAR(result.approximation_error.value(), 1, 1e-9);
  const Bounds odd =
      bounds(two_layer_network({.width = 50, .bias = TwoLayerBias::none}), x, y, data);
  EXPECT_EQ(odd.generalization, HUGE_VAL);
  EXPECT_EQ(odd.generalization_by_frequency, HUGE_VAL);
}

}  // namespace
}  // namespace tangentia::test
