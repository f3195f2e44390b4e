#include "tangentia/spectrum.hpp"

#include <numbers>

#include "backend/cpu/dense.hpp"
#include "support.hpp"

namespace tangentia::test {
namespace {

using testing::ElementsAre;

TEST(Spectrum, MatchesLapack) {
  for (const Index points : {3, 90, 400}) {
    const Matrix x = normal_matrix(points, 12, 1);
    const Vector expected = dense_eigenpairs(gram_matrix(ntk_network(), x), points, 1).values;
    const Spectrum result = spectrum(ntk_network(), x, {.top = 15});
    const auto count = std::min<Index>(15, points);
    ASSERT_EQ(std::ssize(result.leading.values), count);
    EXPECT_TRUE(result.leading.converged);
    const Matrix overlaps = row_products(result.leading.vectors, result.leading.vectors);
    for (Index j = 0; j < count; ++j) {
      EXPECT_NEAR(result.leading.values[j] * points / expected[j], 1, 1e-11);
      for (Index k = 0; k <= j; ++k) EXPECT_NEAR(overlaps(j, k), j == k ? 1 : 0, 1e-11);
    }
    EXPECT_NEAR(result.smallest.value_or(0) * points / expected.back(), 1, 1e-7);
  }
}

TEST(Spectrum, FindsThePairsOnTheCircle) {
  const Spectrum result =
      spectrum(two_layer_network({.bias = TwoLayerBias::none}), circle_grid(1000), {.top = 6});
  EXPECT_THAT(result.multiplicities, ElementsAre(2, 2, 1, 2, 2, 2));
  EXPECT_FALSE(result.last_multiplicity_cut);
  EXPECT_NEAR(result.leading.values[1], 0.125, 1e-12);
  EXPECT_NEAR(result.leading.values[2], 0.1013212, 1e-6);
  EXPECT_NEAR(result.leading.values[4], 0.0562895, 1e-6);
  EXPECT_EQ(result.smallest, 0);
}

TEST(Spectrum, SaysWhenAMultiplicityIsCut) {
  Matrix corners(200, 200);
  for (Index i = 0; i < 200; ++i) corners(i, i) = 1;
  const Spectrum result = spectrum(ntk_network(), corners, {.top = 3, .dense_limit = 0});
  EXPECT_THAT(result.multiplicities, ElementsAre(1, 4, 4));
  EXPECT_TRUE(result.last_multiplicity_cut);
  EXPECT_FALSE(result.smallest);
}

TEST(Spectrum, CopesWithLowRank) {
  const Spectrum result =
      spectrum(two_layer_network({.bias = TwoLayerBias::none}), line_grid(300, -1, 2));
  EXPECT_TRUE(result.leading.converged);
  EXPECT_GT(result.leading.values[1], 0.01);
  EXPECT_EQ(result.leading.values[2], 0);
}

TEST(Spectrum, ResolvesAnIllConditionedKernel) {
  const double end = 10 * std::numbers::pi;
  const Spectrum result =
      spectrum(ntk_network({.weight_std = 1.5, .bias_std = 0.05}), line_grid(100, -end, end));
  EXPECT_NEAR(100 * result.leading.values[0], 158517.7, 0.05);
  EXPECT_NEAR(100 * result.smallest.value_or(0), 0.03597, 5e-6);
}

}  // namespace
}  // namespace tangentia::test
