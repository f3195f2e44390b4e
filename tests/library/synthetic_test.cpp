#include <cmath>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "support.hpp"
#include "tangentia/learning.hpp"

namespace tangentia::test {
namespace {

TEST(Synthetic, SpherePointsHaveTheMomentsOfTheUniformMeasure) {
  const Matrix x = sphere_points(5, 40'000, 0);
  double fourth = 0;
  for (Index i = 0; i < x.rows(); ++i) fourth += std::pow(x(i, 2), 4) / 40'000;
  // E x⁴ = 3 / D(D + 2), and E x⁸ = 105 / 3465 bounds the variance.
  EXPECT_NEAR(fourth, 3.0 / 35, 4 * std::sqrt(105.0 / 3465 / 40'000));
  EXPECT_NEAR(norm(x.row(17)), 1, 1e-15);
  EXPECT_EQ(sphere_points(5, 10, 0), Matrix(x.view().slice(0, 10)));
}

TEST(Synthetic, ArcsLeaveTheirGapsEmpty) {
  const Arc arcs[] = {{-3, -1}, {2, 3}};
  const auto angles = [](const Matrix& x) { return of_angle(x, std::identity{}); };
  EXPECT_LT(largest_difference(angles(arc_grid(arcs, 6)),
                               Matrix::column(Vector{-3, -7.0 / 3, -5.0 / 3, -1, 2, 3})),
            1e-14);
  double first = 0;
  const Matrix drawn = angles(arc_points(arcs, 9000, 0));
  for (const double angle : drawn.values()) {
    EXPECT_TRUE((angle >= -3 && angle <= -1) || (angle >= 2 && angle <= 3));
    first += angle < 0;
  }
  EXPECT_NEAR(first, 6000, 4 * std::sqrt(2000));
}

TEST(Synthetic, RotationKeepsDotProducts) {
  const Matrix x = normal_matrix(6, 3, 1);
  const Matrix turned = rotate_into(x, 30, 0);
  EXPECT_EQ(turned.cols(), 30);
  EXPECT_LT(largest_difference(row_products(turned, turned), row_products(x, x)), 1e-14);
}

TEST(Synthetic, RandomPolynomialsSpanExactlyTheirDegree) {
  const Matrix x = normal_matrix(40, 3, 2);
  Matrix draws(30, 40);
  for (Index seed = 0; seed < 30; ++seed) {
    const Matrix y = random_polynomial(x, 2, seed);
    std::ranges::copy(y.values(), draws.row(seed).begin());
  }
  const Vector values = dense_eigenpairs(row_products(draws, draws), 11, 1).values;
  EXPECT_GT(values[9], 1);  // There are ten monomials.
  EXPECT_LT(values[10], 1e-10);
  EXPECT_THAT([&] { return random_polynomial(Matrix(1, 784), 3, 0); }, RefusesWith("million"));
}

TEST(Synthetic, LabelNoiseHasItsSize) {
  Matrix y(10'000, 4);
  for (Index i = 0; i < y.rows(); ++i) y(i, 0) = 1;
  const Matrix clean = y;
  redraw_classes(y.view(), 0.4, 0);
  EXPECT_NEAR(accuracy(y, clean), 0.7, 4 * std::sqrt(4000 * 0.25 * 0.75) / 10'000);
  Matrix noise(10'000, 1);
  add_noise(noise.view(), 3, 0);
  EXPECT_NEAR(norm(noise) / 100, 3, 4 * 3 / std::sqrt(20'000));
}

TEST(Synthetic, HoldingOutSplitsTheRows) {
  auto [rows, test] = hold_out(10, 0.3, 0);
  EXPECT_EQ(test.size(), 3);
  rows.insert(rows.end(), test.begin(), test.end());
  EXPECT_THAT(rows, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9));
  EXPECT_THAT([] { return hold_out(10, 20, 0); }, RefusesWith("between 0 and 1"));
}

}  // namespace
}  // namespace tangentia::test
