#include "tangentia/sphere.hpp"

#include <algorithm>
#include <boost/math/special_functions/bessel.hpp>
#include <fstream>
#include <numbers>
#include <sstream>

#include "precise_spectrum.hpp"
#include "support.hpp"

namespace tangentia::test {
namespace {

using std::numbers::pi;

double relative_gap(Wide value, Wide expected) {
  return std::abs((value / expected).to_double() - 1);
}

// eigenvalues.csv was computed with 50 digits, by series and again by quadrature.
TEST(SphereSpectrum, MatchesTheReferenceTable) {
  std::ifstream table(TANGENTIA_TEST_FOLDER "/library/eigenvalues.csv");
  std::string line;
  std::getline(table, line);
  std::tuple<std::string, Index, Index> last;
  SphereSpectrum spectrum;
  int rows = 0;
  for (; std::getline(table, line); ++rows) {
    SCOPED_TRACE(line);
    std::ranges::replace(line, ',', ' ');
    std::string kernel;
    std::string text;
    Index depth = 0;
    Index dimension = 0;
    Index k = 0;
    double log_multiplicity = 0;
    std::istringstream(line) >> kernel >> depth >> dimension >> k >> log_multiplicity >> text;
    if (std::exchange(last, {kernel, depth, dimension}) != std::tuple(kernel, depth, dimension)) {
      using enum TwoLayerBias;
      const TwoLayerBias bias = kernel == "relu-nobias"     ? none
                                : kernel == "relu-zerobias" ? homogeneous
                                                            : gaussian;
      spectrum = kernel == "relu-ntk"
                     ? sphere_spectrum(ntk_network({.depth = depth, .bias_std = 0}), {dimension},
                                       1001, {.normalize = true})
                     : sphere_spectrum(two_layer_network({.bias = bias}), {dimension}, 1001);
    }
    const SphereEigenvalue& found = spectrum.at(k);
    EXPECT_NEAR(found.multiplicity.log10(), log_multiplicity, 1e-13 * log_multiplicity);
    if (text == "0") {
      EXPECT_TRUE(found.value == 0 && found.error == 0);
      continue;
    }
    const std::size_t mark = text.find('e');
    const auto [mantissa, exponent] = found.value.decimal();
    const double ratio = mantissa / std::stod(text.substr(0, mark)) *
                         std::pow(10.0, exponent - std::stol(text.substr(mark + 1)));
    EXPECT_LE(std::abs(ratio - 1), (found.error / found.value).to_double());
    EXPECT_LT(found.error, found.value * 1e-11);
  }
  EXPECT_EQ(rows, 816);
}

TEST(SphereSpectrum, MatchesMultiprecisionQuadrature) {
  using enum KernelKind;
  const std::tuple<NtkOptions, KernelKind, int> cases[] = {
      {{.depth = 20, .bias_std = 0}, ntk, 7},
      {{.depth = 20}, nngp, 2},
      {{.depth = 3, .bias_std = 0.003}, ntk, 2},
      {{.depth = 2, .bias_std = 0.01}, ntk, 41},
      {{.depth = 1, .bias_std = 0.01}, nngp, 3},
      {{.depth = 6, .residual = true}, ntk, 6},
      {{.depth = 12, .weight_std = 0.5, .bias_std = 3}, ntk, 4}};
  for (const auto& [options, kind, dimension] : cases) {
    const Vector expected = precise_spectrum(options, kind, dimension, 150);
    const SphereSpectrum spectrum = sphere_spectrum(ntk_network(options), {dimension}, 150, {kind});
    for (std::size_t k = 0; k < expected.size(); ++k) {
      SCOPED_TRACE(testing::Message() << "depth " << options.depth << ", k = " << k);
      ASSERT_NEAR(spectrum[k].value.to_double(), expected[k], spectrum[k].error.to_double());
      ASSERT_LT(spectrum[k].error.to_double(), 1e-11 * expected[k]);
    }
  }
}

// The radius keeps the kernel the same function of t in both dimensions.
TEST(SphereSpectrum, ObeysTheDimensionWalk) {
  for (const Index dimension : {2, 9, 254, 255, 1022, 3072, 1'000'000}) {
    for (const NtkOptions& options :
         {NtkOptions{.depth = 20, .bias_std = 0}, NtkOptions{.bias_std = 0.02},
          NtkOptions{.depth = 1, .bias_std = 0}}) {
      const auto at = [&](Index d) {
        return sphere_spectrum(ntk_network(options), {d, std::sqrt(d)}, 3000);
      };
      const SphereSpectrum low = at(dimension);
      const SphereSpectrum high = at(dimension + 2);
      for (Index k = 0; k + 2 <= 3000; k += options.depth == 1 ? 2 : 1) {
        const Wide sum = low[k + 2].value + high[k].value * (1 + 2.0 * k / dimension);
        ASSERT_LT(relative_gap(sum, low[k].value), 1e-11) << dimension << ' ' << k;
      }
    }
  }
}

// The terms fall as k^-2 for the tangent kernel, so two partial sums give the tail.
TEST(SphereSpectrum, SumsToTheKernelsDiagonal) {
  for (const Network& network : assorted_networks()) {
    for (const Index dimension : {2, 5, 12}) {
      Matrix pole(1, dimension + 3);
      pole(0, 0) = 1.5;
      const SphereSpectrum spectrum =
          sphere_spectrum(network, {dimension, 1.5, dimension + 3}, 20'000);
      double half = 0;
      double sum = 0;
      for (Index k = 0; k <= 20'000; ++k) {
        sum += (spectrum[k].value * spectrum[k].multiplicity).to_double();
        if (k == 10'000) half = sum;
      }
      EXPECT_NEAR((2 * sum - half) / gram_matrix(network, pole)(0, 0), 1, 1e-6);
    }
  }
}

TEST(SphereSpectrum, VeryDeepNetworksKeepHonestErrors) {
  const NtkOptions options{.depth = 80, .bias_std = 0};
  const Vector expected = precise_spectrum(options, KernelKind::ntk, 3, 20);
  const SphereSpectrum spectrum = sphere_spectrum(ntk_network(options), {3}, 20);
  for (std::size_t k = 0; k < expected.size(); ++k) {
    EXPECT_NEAR(spectrum[k].value.to_double(), expected[k], spectrum[k].error.to_double());
    EXPECT_LT(spectrum[k].error.to_double(), 1e-8 * expected[k]);
  }
}

TEST(SphereSpectrum, KeepsItsDigitsInHighDimension) {
  const SphereSpectrum spectrum =
      sphere_spectrum(two_layer_network({.bias = TwoLayerBias::none}), {784}, 4);
  EXPECT_LT(relative_gap(spectrum[2].value, 5.1720733156e-7), 1e-10);
  EXPECT_LT(relative_gap(spectrum[4].value, 1.6738360377e-12), 1e-10);
}

void expect_within_errors(const SphereSpectrum& spectrum, const std::function<Wide(Index)>& exact,
                          Index resolved) {
  for (Index k = 0; k < std::ssize(spectrum); ++k) {
    ASSERT_LE((spectrum[k].value + exact(k) * -1).abs(), spectrum[k].error) << k;
    ASSERT_TRUE(k > resolved || spectrum[k].is_resolved() == (exact(k) != 0)) << k;
  }
}

TEST(UserKernel, ErrorsCoverTheTrueValues) {
  const auto relu = [](double t) { return t * (1 - std::acos(t) / pi) / 2; };
  for (const auto& [dimension, resolved] :
       {std::pair(2, 2000), {3, 1000}, {10, 100}, {100, 10}, {784, 6}, {100'000, 2}}) {
    SCOPED_TRACE(dimension);
    const SphereSpectrum exact =
        sphere_spectrum(two_layer_network({.bias = TwoLayerBias::none}), {dimension}, 2000);
    expect_within_errors(
        sphere_spectrum(relu, dimension, 2000), [&](Index k) { return exact[k].value; }, resolved);
  }
  for (const double order : {0.0, 0.5, 9.0}) {
    const auto bessel = [order](Index k) {
      return std::tgamma(order + 1) * std::pow(2, order) *
             boost::math::cyl_bessel_i(order + k, 1.0);
    };
    expect_within_errors(
        sphere_spectrum([](double t) { return std::exp(t); }, std::lround(2 * order + 2), 60),
        bessel, 8);
  }
}

TEST(UserKernel, FindsAJumpAnywhere) {
  const auto cap = [](double t) { return t > std::cos(1.0) ? 1.0 : 0.0; };
  expect_within_errors(
      sphere_spectrum(cap, 2, 50), [](Index k) { return k == 0 ? 1 / pi : std::sin(k) / (pi * k); },
      50);
  EXPECT_THAT([] { return sphere_spectrum([](double t) { return std::sqrt(t); }, 3, 5); },
              RefusesWith("at t = -"));
}

TEST(SphereSpectrum, DecaysAsTheDimension) {
  EXPECT_NEAR(decay_exponent(sphere_spectrum(ntk_network(), {5}, 10'000)).value(), 5, 0.01);
  EXPECT_NEAR(sphere_area(3).to_double(), 4 * pi, 1e-14);
}

TEST(StepsToShrink, CountsDiscreteSteps) {
  EXPECT_EQ(steps_to_shrink(0.125, 0.1, 0.05), Wide(239));
  EXPECT_EQ(steps_to_shrink(0.125, 8, 0.05), Wide(1));
  EXPECT_EQ(steps_to_shrink(0.125, 15.9, 0.05), Wide(239));
  EXPECT_FALSE(steps_to_shrink(0.125, 16, 0.05));
  EXPECT_FALSE(steps_to_shrink(0, 1, 0.05));
  EXPECT_NEAR(steps_to_shrink(Wide(1e-300) * 1e-300, 1, std::exp(-1)).value().log10(), 600, 1e-12);
}

}  // namespace
}  // namespace tangentia::test
