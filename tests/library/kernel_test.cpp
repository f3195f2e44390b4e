#include <cmath>
#include <numbers>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/padded.hpp"
#include "kernel/structured/circle.hpp"
#include "support.hpp"
#include "tangentia/spectrum.hpp"

namespace tangentia::test {
namespace {

using std::numbers::pi;

const Network kPlainNetwork = ntk_network({.depth = 1, .weight_std = 1, .bias_std = 0});

TEST(Kernel, MatchesThePlainRecursion) {
  for (const Index dimension : {2, 7, 130}) {
    const Matrix x = normal_matrix(13, dimension, 1);
    const Matrix other = normal_matrix(37, dimension, 2);
    for (const Network& network : assorted_networks()) {
      for (const KernelKind kind : {KernelKind::ntk, KernelKind::nngp}) {
        const Matrix expected = plain_kernel(network, x, other, kind);
        EXPECT_LT(largest_difference(cross_kernel(network, x, other, {kind}), expected),
                  1e-13 * largest_entry(expected));
      }
    }
  }
}

TEST(Kernel, TwoLayerPresetsGiveThePapersFormulas) {
  const Matrix x = circle_grid(17);
  const auto kappa0 = [](double t) { return 1 - std::acos(t) / pi; };
  const auto row = [&](TwoLayerBias bias) {
    return gram_matrix(two_layer_network({.bias = bias}), x);
  };
  for (Index j = 1; j < x.rows(); ++j) {
    const double t = x(j, 0);
    EXPECT_NEAR(row(TwoLayerBias::none)(0, j), t * kappa0(t) / 2, 1e-14);
    EXPECT_NEAR(row(TwoLayerBias::homogeneous)(0, j), (1 + t) * kappa0(t) / 4, 1e-14);
    EXPECT_NEAR(row(TwoLayerBias::zero)(0, j), (1 + t) * kappa0(t) / 2, 1e-14);
    EXPECT_NEAR(row(TwoLayerBias::gaussian)(0, j), (1 + t) / 2 * kappa0((1 + t) / 2), 1e-14);
  }
}

TEST(Kernel, LongInputsCrossTheDepthBlocks) {
  const Matrix x = normal_matrix(5, 3072, 3);
  const Matrix other = normal_matrix(9, 3072, 4);
  EXPECT_LT(largest_difference(cross_kernel(ntk_network(), x, other),
                               plain_kernel(ntk_network(), x, other)),
            1e-13);
}

TEST(Kernel, ZeroRowGivesZeros) {
  const Matrix x{{0, 0}, {1, 0}};
  EXPECT_LT(largest_difference(gram_matrix(kPlainNetwork, x), Matrix{{0, 0}, {0, 0.5}}), 1e-15);
  // A trained bias that starts at zero turns half of the units on, whatever their weights.
  EXPECT_LT(largest_difference(gram_matrix(two_layer_network(), x), Matrix{{0.5, 0.25}, {0.25, 1}}),
            1e-15);
  EXPECT_LT(largest_difference(gram_matrix(kPlainNetwork, x, {.normalize = true}),
                               Matrix{{0, 0}, {0, 1}}),
            1e-15);
}

TEST(Kernel, NearlyEqualPointsKeepTheirDigits) {
  const auto entry = [](double angle) {
    const double r = std::numbers::sqrt2;
    const Matrix x{{r * std::cos(0.7), r * std::sin(0.7)},
                   {r * std::cos(0.7 + angle), r * std::sin(0.7 + angle)}};
    return gram_matrix(kPlainNetwork, x)(0, 1);
  };
  EXPECT_NEAR(entry(1e-4), 0.99998407950582, 1e-14);
  EXPECT_NEAR(entry(1e-8), 0.99999999840845, 1e-14);
}

TEST(Kernel, SmallAnglesSurviveDepth) {
  // To first order every layer sees the same angle, and Θ = (L + 1)(1 - L θ / 2π).
  const double angle = 1e-9;
  const Matrix gram =
      gram_matrix(ntk_network({.depth = 10, .bias_std = 0}), Matrix{{1, 0}, {1, angle}});
  EXPECT_NEAR(gram(0, 1) / gram(0, 0), 1 - 10 * angle / (2 * pi), 1e-14);
}

TEST(Kernel, NearlyOppositePointsKeepTheirDigits) {
  const Matrix gram =
      gram_matrix(two_layer_network({.bias = TwoLayerBias::none}), Matrix{{1, 0}, {-1, 1e-9}});
  EXPECT_NEAR(gram(0, 1) / (-1e-9 / (2 * pi)), 1, 1e-12);
}

TEST(Kernel, DoesNotDependOnTilesOrThreads) {
  const Matrix x = normal_matrix(531, 3, 5);
  const Matrix gram = gram_matrix(ntk_network(), x, {}, {.threads = 3});
  EXPECT_EQ(gram, transposed(gram));
  EXPECT_EQ(gram, cross_kernel(ntk_network(), x, x, {}, {.threads = 1}));
  EXPECT_EQ(Matrix(gram.view().block(253, 510, 7, 5)),
            cross_kernel(ntk_network(), x.view().slice(253, 7), x.view().slice(510, 5)));
}

TEST(Kernel, RotatingInputsLeavesItUnchanged) {
  const Matrix x = normal_matrix(40, 6, 6);
  const Matrix square = normal_matrix(6, 6, 7);
  const Matrix rotation = dense_eigenpairs(row_products(square, square), 6, 1).vectors;
  EXPECT_LT(largest_difference(gram_matrix(ntk_network(), x),
                               gram_matrix(ntk_network(), product(x, rotation))),
            1e-12);
}

TEST(Kernel, NormalisingComesBeforeTheRidge) {
  const Matrix x = normal_matrix(4, 3, 8);
  const Matrix raw = gram_matrix(ntk_network(), x);
  const Matrix gram = gram_matrix(ntk_network(), x, {.normalize = true, .ridge = 0.25});
  EXPECT_NEAR(gram(2, 2), 1.25, 1e-14);
  EXPECT_NEAR(gram(1, 2), raw(1, 2) / std::sqrt(raw(1, 1) * raw(2, 2)), 1e-14);
}

TEST(Kernel, ScalesWithHugeAndTinyInputs) {
  const Matrix gram = gram_matrix(kPlainNetwork, Matrix{{3, 4}, {1, -2}});
  for (const double size : {1e-140, 1e140}) {
    const Matrix scaled =
        gram_matrix(kPlainNetwork, Matrix{{3 * size, 4 * size}, {size, -2 * size}});
    EXPECT_NEAR(scaled(0, 1) / size / size, gram(0, 1), 1e-14);
  }
  EXPECT_THAT([] { return gram_matrix(kPlainNetwork, Matrix{{1e200}}); }, RefusesWith("range"));
  EXPECT_THAT([] { return gram_matrix(kPlainNetwork, Matrix{{1e-200}}); }, RefusesWith("range"));
}

TEST(Kernel, BadInputIsNamed) {
  EXPECT_THAT([] { return gram_matrix(ntk_network(), Matrix{{1, NAN}}); },
              RefusesWith("row 1, column 2"));
  EXPECT_THAT([] { return gram_matrix(ntk_network(), Matrix(0, 3)); },
              RefusesWith("at least one row"));
  EXPECT_THAT([] { return cross_kernel(ntk_network(), Matrix(1, 3), Matrix(1, 2)); },
              RefusesWith("columns"));
  EXPECT_THAT([] { return ntk_network({.depth = 1'000'000'000}); }, RefusesWith("depth"));
  Network frozen = two_layer_network();
  freeze(frozen, 0);
  EXPECT_THAT([&] { return gram_matrix(frozen, Matrix{{1}}); }, RefusesWith("frozen"));
}

TEST(Kernel, CancellingThrows) {
  const Execution cancel{.threads = 1, .progress = [](const Progress&) { return false; }};
  EXPECT_THROW((void)gram_matrix(ntk_network(), circle_grid(9), {}, cancel), Cancelled);
}

Matrix applied(const SymmetricOperator& matrix, const Matrix& vectors) {
  Matrix products(vectors.rows(), vectors.cols());
  matrix.apply(vectors, products.view());
  return products;
}

TEST(GramOperator, AgreesWithTheDenseMatrixWithinItsOwnEstimate) {
  for (const Index points : {1, 255, 601}) {
    const Matrix x = normal_matrix(points, 9, 9);
    const KernelOptions options{.ridge = 0.5};
    const Matrix gram = gram_matrix(ntk_network(), x, options);
    for (const Index count : {1, 5, 26}) {
      const Matrix vectors = normal_matrix(count, points, 10);
      const Matrix expected = product(vectors, gram);
      EXPECT_LT(
          largest_difference(applied(*gram_operator(ntk_network(), x, options), vectors), expected),
          1e-13 * largest_entry(expected));
      if (points == 1) continue;
      const auto rounded = gram_operator(ntk_network(), x, options, Precision::float32);
      Matrix errors = applied(*rounded, vectors);
      add_scaled(errors.values(), -1, expected.values());
      for (Index i = 0; i < count; ++i) {
        EXPECT_LT(norm(errors.row(i)), rounded->rounding_error() * norm(vectors.row(i)));
      }
      EXPECT_LT(rounded->rounding_error(), 1e-6 * largest_entry(gram) * std::sqrt(points));
    }
  }
}

TEST(GramOperator, DoesNotDependOnMemoryOrThreads) {
  const Matrix x = normal_matrix(777, 4, 11);
  const Matrix vectors = normal_matrix(2, 777, 12);
  const auto with = [&](const Execution& execution) {
    return applied(*gram_operator(ntk_network(), x, {}, Precision::float64, execution), vectors);
  };
  EXPECT_EQ(with({.threads = 1}), with({.threads = 3}));
  EXPECT_EQ(with({.threads = 1}), with({.threads = 2, .memory = 3e6}));
  EXPECT_EQ(with({.threads = 1}), with({.memory = 8e5}));
  EXPECT_THAT([&] { return with({.memory = 1}); }, RefusesWith("no part of it stored"));
}

// Without biases, 0.125 is the eigenvalue of cos θ and 5 / 9π² that of cos 2θ. A third coordinate
// keeps the operator from seeing the circle.
void expect_tiled_circle(Index points, double memory) {
  const Matrix circle = circle_grid(points);
  Matrix x(points, 3);
  convert(circle.view(), x.view());
  const auto gram = gram_operator(two_layer_network({.bias = TwoLayerBias::none}), x, {},
                                  Precision::float64, {.memory = memory});
  const Matrix waves =
      transposed(of_angle(circle, [](double angle) { return std::cos(2 * angle); }));
  Matrix image = applied(*gram, waves);
  scale(image.values(), 9 * pi * pi / 5 / static_cast<double>(points));
  EXPECT_LT(largest_difference(image, waves), 1e-6);
  if (points < 65'536) return;
  const Vector leading = leading_eigenpairs(*gram, 5).values;
  const Vector wanted{0.125, 0.125, 0.1013212, 0.0562895, 0.0562895};
  for (int i = 0; i < 5; ++i)
    EXPECT_NEAR(leading[i] / static_cast<double>(points), wanted[i], 1e-7);
}

TEST(GramOperator, SpansSquaresOfTiles) {
  if (active_instruction_set() != instruction_sets()[0]) GTEST_SKIP() << "too slow";
  expect_tiled_circle(25'000, 1e8);
}

TEST(GramOperator, DISABLED_HasOverFourBillionEntries) { expect_tiled_circle(70'000, 2e8); }

TEST(GramOperator, CircleStructuresAgreeWithTheDenseMatrix) {
  Matrix scattered = unit_rows(normal_matrix(1100, 2, 13));
  std::ranges::copy(scattered.row(0), scattered.row(1).begin());
  for (const Index row : {2, 3}) scattered(row, 0) = 0, scattered(row, 1) = row == 2 ? 1 : -1;
  Matrix wide = scattered;
  scale(wide.values(), 3);
  Index structured = 0;
  for (const Matrix& x :
       {scattered, wide, circle_grid(640), Matrix(circle_grid(2001).view().slice(9, 701))}) {
    const Matrix vectors = normal_matrix(3, x.rows(), 14);
    for (const Network& network : assorted_networks()) {
      for (const KernelOptions& options : {KernelOptions{.ridge = 0.5}, {KernelKind::nngp, true}}) {
        if (!is_structured_circle(LimitSystem({network, x, x, options}))) continue;
        ++structured;
        const Matrix expected = product(vectors, gram_matrix(network, x, options));
        EXPECT_LT(
            largest_difference(applied(*gram_operator(network, x, options), vectors), expected),
            1e-12 * largest_entry(expected));
        const MatrixView test_x = x.view().slice(5, 9);
        const Matrix outputs = row_products(vectors, cross_kernel(network, test_x, x, options));
        EXPECT_LT(
            largest_difference(
                network_system(network, x, options, test_x)->cross(Precision::float64, {})(vectors),
                outputs),
            1e-12 * largest_entry(expected));
      }
    }
  }
  EXPECT_GT(structured, 4 * assorted_networks().size());
}

}  // namespace
}  // namespace tangentia::test
