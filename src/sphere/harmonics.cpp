#include "tangentia/harmonics.hpp"

#include <algorithm>
#include <numbers>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "sphere/constants.hpp"
#include "sphere/gegenbauer.hpp"
#include "sphere/legendre.hpp"
#include "tangentia/execution.hpp"
#include "tangentia/synthetic.hpp"

namespace tangentia {
namespace {

constexpr double kMostColumns = 1 << 20;
constexpr double kMostOfOneDegree = 2000;

void fill_circle(std::span<const double> point, std::span<double> values) {
  const double angle = std::atan2(point[1], point[0]);
  values[0] = 1;
  for (Index k = 1; 2 * k < std::ssize(values); ++k) {
    values[2 * k - 1] = std::numbers::sqrt2 * std::cos(static_cast<double>(k) * angle);
    values[2 * k] = std::numbers::sqrt2 * std::sin(static_cast<double>(k) * angle);
  }
}

void fill_globe(MatrixView x, Index max_frequency, Matrix& values) {
  const AssociatedLegendre legendre(max_frequency);
  Vector waves(2 * max_frequency + 1);
  for (Index i = 0; i < x.rows(); ++i) {
    fill_circle(x.row(i).subspan(1), waves);
    legendre.visit(x(i, 0), std::hypot(x(i, 1), x(i, 2)), [&](Index k, Index order, double value) {
      for (Index j = std::max<Index>(2 * order - 1, 0); j <= 2 * order; ++j) {
        values(i, k * k + j) = value * waves[j];
      }
    });
  }
}

Matrix zonal_matrix(MatrixView x, MatrixView poles, Index degree) {
  Matrix values = row_products(x, poles);
  for (double& value : values.values()) value = zonal(x.cols(), degree, value);
  return values;
}

// Zonal harmonics about enough random poles span a frequency, and the addition theorem gives their
// inner products.
void fill_from_poles(MatrixView x, Index degree, View<double> values) {
  const Index count = values.cols();
  const Matrix poles = sphere_points(x.cols(), 2 * count, 0x706f6c6573);
  DenseEigenpairs pairs = dense_eigenpairs(zonal_matrix(poles, poles, degree), count, 1);
  for (Index j = 0; j < count; ++j) {
    scale(pairs.vectors.row(j), std::sqrt(static_cast<double>(count) / pairs.values[j]));
  }
  const Matrix found = row_products(zonal_matrix(x, poles, degree), pairs.vectors);
  for (Index i = 0; i < x.rows(); ++i) std::ranges::copy(found.row(i), values.row(i).begin());
}

}  // namespace

double zonal(Index dimension, Index degree, double t) {
  check_sphere(dimension, degree);
  require(std::abs(t) <= 1 + 1e-12, "a zonal harmonic takes a cosine, but was given ", t);
  Gegenbauer polynomial(dimension, t);
  for (Index k = 0; k < degree; ++k) polynomial.advance();
  return polynomial.value();
}

std::vector<Wide> multiplicities(Index dimension, Index max_frequency) {
  check_sphere(dimension, max_frequency);
  std::vector<Wide> counts{1};
  Wide binomial = 1;  // C(k + D - 3, k - 1).
  for (Index k = 1; k <= max_frequency; ++k) {
    const auto degree = static_cast<double>(k);
    const auto shifted = static_cast<double>(k + dimension - 2);
    counts.push_back(binomial * (degree + shifted) / degree);
    binomial = binomial * shifted / degree;
  }
  return counts;
}

Matrix harmonics(MatrixView x, Index max_frequency) {
  const Matrix directions = unit_rows(x);
  const std::vector<Wide> counts = multiplicities(x.cols(), max_frequency);
  double columns = 0;
  for (const Wide count : counts) columns += count.to_double();
  require(columns <= kMostColumns && (x.cols() <= 3 || counts.back() <= kMostOfOneDegree),
          "there are too many harmonics up to frequency ", max_frequency, " in dimension ",
          x.cols(), " to list them; lower the frequency");
  Matrix values(x.rows(), static_cast<Index>(columns));
  if (x.cols() == 2) {
    for (Index i = 0; i < x.rows(); ++i) fill_circle(x.row(i), values.row(i));
  } else if (x.cols() == 3) {
    fill_globe(directions, max_frequency, values);
  } else {
    for (Index k = 0, first = 0; k <= max_frequency; ++k) {
      const auto count = static_cast<Index>(counts[k].to_double());
      fill_from_poles(directions, k, values.view().block(0, first, x.rows(), count));
      first += count;
    }
  }
  return values;
}

bool lies_on_sphere(MatrixView x, double tolerance) {
  if (x.rows() == 0 || x.cols() < 2) return false;
  const double radius = norm(x.row(0));
  for (Index i = 0; i < x.rows(); ++i) {
    if (!(std::abs(norm(x.row(i)) - radius) < tolerance * radius)) return false;
  }
  return true;
}

}  // namespace tangentia
