#include <algorithm>
#include <cmath>
#include <ranges>

#include "analysis/generalization.hpp"
#include "analysis/outputs.hpp"
#include "backend/cpu/dense.hpp"
#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/require.hpp"
#include "study/extrapolation.hpp"
#include "study/size_curve.hpp"
#include "tangentia/predict.hpp"

namespace tangentia {
namespace {

constexpr Index kLeastPoints = 32;
// The extrapolation rests on all points, and on subsets that are this many times smaller by √2.
constexpr int kSmallerSizes = 6;
// The subsets of one size together cover the points twice, or more often if those are few.
constexpr double kCoveredPoints = 4000;
constexpr double kMostSubsets = 48;
constexpr Index kSpectrumRows = 1500;
constexpr Index kFurthest = 1000;

class SubsetFits {
 public:
  SubsetFits(const TangentSystem& system, MatrixView y, const LearningCurveOptions& options,
             const Execution& execution)
      : system_(system),
        options_(options),
        execution_(execution),
        points_(y.rows()),
        outputs_(y.cols()),
        repeats_(system.rows_per_point()),
        residual_(starting_residual(system, y, execution)),
        gram_(system.entries(execution)) {}

  /// All sizes at once, since each use of the test points may compute their whole kernel.
  std::vector<Measured> measure(const std::vector<Index>& sizes, MatrixView test_y) {
    std::vector<Measured> all;
    const double covered = std::max(2 * static_cast<double>(points_), kCoveredPoints);
    Index fits = 0;
    for (const Index size : sizes) {
      const double subsets = std::min(std::ceil(covered / static_cast<double>(size)), kMostSubsets);
      all.push_back({.points = size, .subsets = size < points_ ? std::llround(subsets) : 1});
      fits += all.back().subsets;
    }
    const Index vectors = outputs_ / repeats_;
    Matrix coefficients(fits * vectors, gram_.rows());
    Index row = 0;
    for (const auto [i, one] : std::views::enumerate(all)) {
      for (Index j = 0; j < one.subsets; ++j, row += vectors) {
        if (!keep_going(execution_, "subsets",
                        static_cast<double>(i) / static_cast<double>(sizes.size())))
          throw Cancelled();
        fit_subset(Random(j, Stream::repeats).subset(points_, one.points),
                   coefficients.view().slice(row, vectors));
      }
    }
    const Matrix moves = system_.cross(Precision::float64, execution_)(coefficients);
    Matrix wanted(test_y);
    add_scaled(wanted.values(), -1,
               system_.initial_outputs(Points::test, outputs_, execution_).values());
    row = 0;
    for (Measured& one : all) {
      Vector logs;
      for (Index j = 0; j < one.subsets; ++j, row += vectors) {
        const Matrix moved = as_outputs(moves.view().slice(row, vectors), outputs_);
        const double error = square(distance(moved, wanted) / norm(test_y));
        one.error += error / static_cast<double>(one.subsets);
        logs.push_back(std::log(std::max(error, square(kEpsilon))));
      }
      centre(logs);
      one.spread = norm(logs) / std::sqrt(std::max<Index>(one.subsets - 1, 1));
    }
    return all;
  }

  [[nodiscard]] Extrapolation extrapolation(std::span<const Measured> measured) const {
    const Index size = std::clamp<Index>(kSpectrumRows / repeats_, 1, points_);
    const std::vector<Index> rows = rows_of(Random(0, Stream::solver).subset(points_, size));
    Vector values = dense_eigenvalues(block(rows), execution_.threads);
    for (double& value : values) value -= system_.ridge();
    require_learnable(values[0]);
    const double pull =
        rate_for(rows).value_or(static_cast<double>(rows.size()) / (values[0] + system_.ridge()));
    const auto time = [&](Index steps) { return pull * static_cast<double>(steps); };
    return {population_like(values),
            {system_.ridge(), options_.steps.transform(time)},
            repeats_,
            measured};
  }

 private:
  [[nodiscard]] std::vector<Index> rows_of(std::span<const Index> points) const {
    std::vector<Index> rows;
    for (const Index point : points)
      rows.append_range(std::views::iota(point * repeats_, (point + 1) * repeats_));
    return rows;
  }

  [[nodiscard]] Matrix block(std::span<const Index> rows) const {
    Matrix part = Matrix::uninitialized(std::ssize(rows), std::ssize(rows));
    for (const auto [i, row] : std::views::enumerate(rows)) {
      for (const auto [j, col] : std::views::enumerate(rows)) part(i, j) = gram_(row, col);
    }
    return part;
  }

  // For half the mean square over these rows.
  [[nodiscard]] std::optional<double> rate_for(std::span<const Index> rows) const {
    return options_.learning_rate.transform([&](double rate) {
      return rate * loss_weight(options_.loss, std::ssize(rows) / repeats_, outputs_) *
             static_cast<double>(rows.size());
    });
  }

  // It leaves the coefficients of the other points as they are.
  void fit_subset(std::span<const Index> points, View<double> coefficients) const {
    const std::vector<Index> rows = rows_of(points);
    const Index vectors = coefficients.rows();
    const Matrix part = block(rows);
    const Network none;
    const auto own = network_system(none, part, {KernelKind::precomputed});
    std::optional<double> rate = rate_for(rows);
    if (rate && std::ssize(points) < points_) rate = rate_for_few(*own, *rate, 1);
    const Matrix found =
        fit(*own, select_rows({residual_.data(), gram_.rows(), vectors}, rows),
            {.steps = options_.steps, .learning_rate = rate}, {execution_.threads});
    for (const auto [i, row] : std::views::enumerate(rows)) {
      for (Index v = 0; v < vectors; ++v) coefficients(v, row) = found(i, v);
    }
  }

  const TangentSystem& system_;
  const LearningCurveOptions& options_;
  const Execution& execution_;
  Index points_;
  Index outputs_;
  Index repeats_;
  Matrix residual_;
  Matrix gram_;
};

// Between measured sizes, on a line in the logarithms.
SizePoint measured_at(std::span<const Measured> measured, Index size) {
  const auto above = std::ranges::lower_bound(measured, size, {}, &Measured::points);
  const Measured& below = above->points == size ? *above : *std::prev(above);
  const auto span_to = [&](Index points) {
    return std::log(static_cast<double>(points) / static_cast<double>(below.points));
  };
  const double along = above->points == size ? 0 : span_to(size) / span_to(above->points);
  const double residual =
      std::pow(below.error, (1 - along) / 2) * std::pow(above->error, along / 2);
  return with_interval(size, residual, std::lerp(below.spread, above->spread, along) / 2);
}

}  // namespace

LearningCurve learning_curve(const TangentSystem& system, MatrixView y, MatrixView test_y,
                             const LearningCurveOptions& options, const Execution& execution) {
  check_curve_options(options);
  const Index points = system.count(Points::training);
  require_target(y, points);
  require(test_y.rows() > 0, "a learning curve needs test points with their targets");
  check_test_target(test_y, system.count(Points::test), y.cols());
  require(points >= kLeastPoints, "a learning curve needs at least ", kLeastPoints,
          " training points, but there are ", points);
  require_memory(3 * 8 * square(static_cast<double>(system.size())),
                 "a learning curve, which fewer points would do for,", execution);
  LearningCurveOptions sized = options;
  if (sized.sizes.empty())
    sized.sizes = {points / 4, points / 2, points, 2 * points, 4 * points, 8 * points, 16 * points};

  std::vector<Index> basis;
  for (int i = kSmallerSizes; i >= 0; --i)
    basis.push_back(std::llround(static_cast<double>(points) * std::exp2(-0.5 * i)));
  std::vector<Index> sizes = basis;
  std::ranges::copy_if(sized.sizes, std::back_inserter(sizes),
                       [&](Index size) { return size < basis[0]; });
  std::ranges::sort(sizes);
  sizes.erase(std::ranges::unique(sizes).begin(), sizes.end());
  SubsetFits fits(system, y, sized, execution);
  const std::vector<Measured> measured = fits.measure(sizes, test_y);
  const Extrapolation beyond = fits.extrapolation(std::span(measured).last(basis.size()));
  LearningCurve curve = read_sizes(
      [&](Index size) { return size > points ? beyond.at(size) : measured_at(measured, size); },
      sizes[0], kFurthest * points, sized);
  curve.measured = points;
  return curve;
}

}  // namespace tangentia
