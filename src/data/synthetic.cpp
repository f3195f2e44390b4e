#include "tangentia/synthetic.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/require.hpp"

namespace tangentia {
namespace {

constexpr double kTurn = 2 * std::numbers::pi;
constexpr Index kMaxCount = 1'000'000'000;
constexpr double kMaxMonomials = 1e6;
constexpr Index kMaxDegree = 1000;
// A density is tried on so many points at once, and on this many for each that it keeps at most.
constexpr Index kDrawnPoints = 8192;
constexpr Index kDrawnValues = 4'000'000;
constexpr Index kMostTries = 1000;

Matrix blank_points(Index dimension, Index count) {
  require_within(dimension, 2, kMaxCount, "the sphere's ambient dimension");
  require_within(count, 1, kMaxCount, "the number of samples");
  return Matrix::uninitialized(count, dimension);
}

void place(std::span<double> point, double angle) {
  point[0] = std::cos(angle);
  point[1] = std::sin(angle);
}

// The length of the arcs up to the end of each.
Vector running_lengths(std::span<const Arc> arcs) {
  require(!arcs.empty(), "there are no arcs");
  Vector ends;
  for (const Arc& arc : arcs) {
    const double length = arc.last - arc.first;
    require(length > 0 && length <= kTurn * (1 + 1e-12), "an arc runs from ", arc.first, " to ",
            arc.last, "; it must rise, by at most 2 pi");
    ends.push_back(length + (ends.empty() ? 0 : ends.back()));
  }
  return ends;
}

// Horner's rule over the monomials whose factors come in order, from coordinate `first` on.
double polynomial_at(std::span<const double> point, std::size_t first, Index degree,
                     const double*& coefficient) {
  double sum = *coefficient++;
  for (std::size_t k = first; degree > 0 && k < point.size(); ++k) {
    sum += point[k] * polynomial_at(point, k, degree - 1, coefficient);
  }
  return sum;
}

}  // namespace

Matrix sphere_points(Index dimension, Index count, std::uint64_t seed) {
  Matrix x = blank_points(dimension, count);
  Random(seed, Stream::points).fill_normal(x.values());
  for (Index i = 0; i < count; ++i) normalize(x.row(i));
  return x;
}

// By rejection: a uniform point is kept if its density over a uniform number exceeds the largest
// density. That rises as more points are seen, so those that were kept are judged again.
Matrix sphere_points(Index dimension, Index count, std::uint64_t seed,
                     const std::function<Matrix(MatrixView)>& density) {
  Matrix x = blank_points(dimension, count);
  const Index batch = std::clamp<Index>(kDrawnValues / dimension, 1, kDrawnPoints);
  std::vector<std::pair<double, Vector>> kept;
  double largest = 0;
  Random random(seed, Stream::points, 1);
  for (Index drawn = 0; std::ssize(kept) < count; drawn += batch) {
    require(drawn < kMostTries * (std::ssize(kept) + kMostTries),
            "the density is zero, or is large on under a thousandth of the sphere");
    const Matrix tried = sphere_points(dimension, batch, random.bits());
    const Matrix values = density(tried);
    require_labels(values, batch);
    require(values.cols() == 1 && std::ranges::min(values.values()) >= 0,
            "the density must be one number for each point, and never negative");
    const double before = std::exchange(largest, std::max(largest, largest_size(values.values())));
    if (largest > before)
      std::erase_if(kept, [&](const auto& one) { return one.first <= largest; });
    for (Index i = 0; i < batch; ++i) {
      const double key = values(i, 0) / (1 - random.uniform());
      if (key > largest) kept.emplace_back(key, Vector(std::from_range, tried.row(i)));
    }
  }
  for (Index i = 0; i < count; ++i) std::ranges::copy(kept[i].second, x.row(i).begin());
  return x;
}

Matrix circle_grid(Index count) {
  Matrix x = blank_points(2, count);
  for (Index i = 0; i < count; ++i) {
    place(x.row(i), kTurn * static_cast<double>(i) / static_cast<double>(count));
  }
  return x;
}

Matrix arc_points(std::span<const Arc> arcs, Index count, std::uint64_t seed) {
  Matrix x = blank_points(2, count);
  const Vector ends = running_lengths(arcs);
  Random random(seed, Stream::points);
  for (Index i = 0; i < count; ++i) {
    const double position = random.uniform() * ends.back();
    const auto arc = std::ranges::lower_bound(ends, position) - ends.begin();
    place(x.row(i), arcs[arc].last - (ends[arc] - position));
  }
  return x;
}

Matrix arc_grid(std::span<const Arc> arcs, Index count) {
  Matrix x = blank_points(2, count);
  const Vector ends = running_lengths(arcs);
  Index first = 0;
  for (std::size_t arc = 0; arc < arcs.size(); ++arc) {
    const Index end = std::llround(ends[arc] / ends.back() * static_cast<double>(count));
    const auto gaps = static_cast<double>(end - first - 1);
    for (Index i = first; i < end; ++i) {
      const double along = gaps > 0 ? static_cast<double>(i - first) / gaps : 0.5;
      place(x.row(i), std::lerp(arcs[arc].first, arcs[arc].last, along));
    }
    first = end;
  }
  return x;
}

Matrix rotate_into(MatrixView x, Index dimension, std::uint64_t seed) {
  require_data(x, "the input");
  require_within(dimension, x.cols(), kMaxCount, "the dimension to rotate into");
  Matrix basis = Matrix::uninitialized(x.cols(), dimension);
  Random(seed, Stream::rotation).fill_normal(basis.values());
  for (Index k = 0; k < basis.rows(); ++k) {
    orthogonalize(basis.view().slice(0, k), basis.row(k));
    normalize(basis.row(k));
  }
  return product(x, basis);
}

Matrix random_polynomial(MatrixView x, Index degree, std::uint64_t seed) {
  require_data(x, "the input");
  require_within(degree, 0, kMaxDegree, "the polynomial's degree");
  double monomials = 1;
  for (Index k = 1; k <= degree; ++k) {
    monomials = monomials * static_cast<double>(x.cols() + k) / static_cast<double>(k);
    require(monomials <= kMaxMonomials, "a polynomial of degree ", degree, " in ", x.cols(),
            " variables has more than a million terms; lower the degree");
  }
  Vector coefficients(std::llround(monomials));
  Random(seed, Stream::target).fill_normal(coefficients);
  Matrix y(x.rows(), 1);
  for (Index i = 0; i < x.rows(); ++i) {
    const double* next = coefficients.data();
    y(i, 0) = polynomial_at(x.row(i), 0, degree, next);
  }
  return y;
}

void add_noise(View<double> y, double std, std::uint64_t seed) {
  require_non_negative(std, "the label noise");
  Random random(seed, Stream::label_noise);
  for (Index i = 0; i < y.rows(); ++i) {
    for (double& value : y.row(i)) value += std * random.normal();
  }
}

void redraw_classes(View<double> y, double share, std::uint64_t seed) {
  require(share >= 0 && share <= 1, "the share of labels to redraw is ", share,
          "; it must be from 0 to 1");
  Random random(seed, Stream::label_noise);
  for (const Index row :
       random.subset(y.rows(), std::llround(share * static_cast<double>(y.rows())))) {
    std::ranges::fill(y.row(row), 0.0);
    y(row, random.below(y.cols())) = 1;
  }
}

Split hold_out(Index count, double share, std::uint64_t seed) {
  const Index held = share > 0 && share < 1 ? std::llround(share * static_cast<double>(count)) : 0;
  require(held > 0 && held < count, "holding out ", share, " of ", count,
          " rows must leave rows on both sides; give a share between 0 and 1");
  Split split{.test = Random(seed, Stream::holdout).subset(count, held)};
  for (Index row = 0; row < count; ++row) {
    if (!std::ranges::binary_search(split.test, row)) split.training.push_back(row);
  }
  return split;
}

}  // namespace tangentia
