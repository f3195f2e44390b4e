#include "tangentia/leave_one_out.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/require.hpp"
#include "linalg/lanczos.hpp"
#include "study/weighted.hpp"
#include "tangentia/learning.hpp"

namespace tangentia {
namespace {

// Directions below this share of the top eigenvalue are not resolved well enough to be fitted.
constexpr Index kLargestRatio = 10'000'000'000;

// A point's left-out error depends mostly on its neighbours, so beyond the first number, groups of
// up to the second stand in for all points. They take time in proportion to its square.
constexpr Index kExactPoints = 1000;
constexpr Index kGroupPoints = 700;
constexpr int kPowerSteps = 8;

class DenseOperator final : public SymmetricOperator {
 public:
  explicit DenseOperator(MatrixView entries) : entries_(entries) {}

  [[nodiscard]] Index size() const override { return entries_.rows(); }
  void apply(MatrixView vectors, View<double> products) const override {
    for (Index v = 0; v < vectors.rows(); ++v) {
      for (Index i = 0; i < size(); ++i) products(v, i) = dot(entries_.row(i), vectors.row(v));
    }
  }

 private:
  MatrixView entries_;
};

// Appends `count` equal groups of these rows, cut again and again across their widest direction.
void add_groups(MatrixView x, std::vector<Index> rows, Index count,
                std::vector<std::vector<Index>>& groups) {
  if (count == 1) return groups.push_back(std::move(rows));
  const Matrix points = select_rows(x, rows);
  Matrix places(1, points.rows());
  Random(0, Stream::solver).fill_normal(places.values());
  for (int step = 0; step < kPowerSteps; ++step) {
    centre(places.values());
    Matrix direction = product(places, points);
    normalize(direction.values());
    places = row_products(direction, points);
    normalize(places.values());
  }
  std::ranges::stable_sort(std::views::zip(places.values(), rows));
  const auto cut = rows.begin() + std::ssize(rows) * (count / 2) / count;
  add_groups(x, {rows.begin(), cut}, count / 2, groups);
  add_groups(x, {cut, rows.end()}, count - count / 2, groups);
}

// The rows of the Gram matrix in each group.
std::vector<std::vector<Index>> neighbourhoods(MatrixView x, Index repeats) {
  std::vector<std::vector<Index>> groups;
  add_groups(x, std::views::iota(Index{0}, x.rows()) | std::ranges::to<std::vector>(),
             x.rows() <= kExactPoints ? 1 : ceil_div(x.rows(), kGroupPoints), groups);
  for (std::vector<Index>& group : groups) {
    for (const Index point : std::exchange(group, {}))
      group.append_range(std::views::iota(point * repeats, (point + 1) * repeats));
  }
  return groups;
}

Matrix block_of(const Matrix& gram, std::span<const Index> rows) {
  Matrix block = Matrix::uninitialized(std::ssize(rows), std::ssize(rows));
  for (Index i = 0; i < block.rows(); ++i) {
    for (Index j = 0; j < block.cols(); ++j) block(i, j) = gram(rows[i], rows[j]);
  }
  return block;
}

// Once only the slowest direction is left, the left-out error of a stop says nothing.
double most_steps(const Vector& values, double top) {
  return values.back() > 0 ? 3 * top / values.back() : HUGE_VAL;
}

// The share of each direction that a fit leaves in the residual, from its eigenvalue over the top.
// Even rows are for a ridge of the top over a ratio, and odd ones for that many steps. A group that
// is learned before the others keeps its last meaningful error.
Matrix kept_shares(std::span<const Index> ratios, const Vector& values, double top) {
  Matrix kept(2 * std::ssize(ratios), std::ssize(values));
  for (const auto [i, ratio] : std::views::enumerate(ratios)) {
    const double steps = std::min(static_cast<double>(ratio), most_steps(values, top));
    for (const auto [j, value] : std::views::enumerate(values)) {
      const double share = std::clamp(value / top, 0.0, 1.0);
      kept(2 * i, j) = 1 / (1 + static_cast<double>(ratio) * share);
      kept(2 * i + 1, j) = std::exp(steps * std::log1p(-share));
    }
  }
  return kept;
}

// Adds the left-out errors of each row of `kept` to its norm in `errors`.
void add_left_out(const Matrix& directions, const Matrix& targets, const Matrix& kept,
                  Vector& errors) {
  Matrix squares = directions;
  for (double& value : squares.values()) value *= value;
  const Matrix diagonals = product(kept, squares);
  const Matrix components = row_products(transposed(targets), directions);
  for (Index output = 0; output < components.rows(); ++output) {
    Matrix residuals = kept;
    weigh_columns(residuals.view(), components.row(output));
    residuals = product(residuals, directions);
    std::ranges::transform(residuals.values(), diagonals.values(), residuals.data(),
                           std::divides{});
    for (Index i = 0; i < kept.rows(); ++i)
      errors[i] = std::hypot(errors[i], norm(residuals.row(i)));
  }
}

struct Distinct {
  std::vector<Index> rows;
  Vector weights;
};

// A copy that stayed in would give away the point that is left out.
Distinct distinct_rows(MatrixView x, MatrixView y, const Vector& weights) {
  const auto less = [&](Index a, Index b) {
    return std::ranges::equal(x.row(a), x.row(b))
               ? std::ranges::lexicographical_compare(y.row(a), y.row(b))
               : std::ranges::lexicographical_compare(x.row(a), x.row(b));
  };
  std::map<Index, double, decltype(less)> merged(less);
  for (Index i = 0; i < x.rows(); ++i) {
    if (weights[i] > 0) merged[i] += weights[i];
  }
  return {std::ranges::to<std::vector>(std::views::keys(merged)),
          std::ranges::to<std::vector>(std::views::values(merged))};
}

}  // namespace

Regularization choose_regularization(const Network& network, MatrixView x, MatrixView y,
                                     const KernelOptions& options, Index most_points,
                                     const Execution& execution, std::span<const double> weights) {
  require_data(x, "the input");
  require_labels(y, x.rows());
  check_weights(weights, x.rows());
  require_within(most_points, 1, 32'000, "the number of points for leave-one-out");
  const Vector counts = weights.empty() ? Vector(x.rows(), 1) : Vector(std::from_range, weights);
  // A precomputed kernel's rows cannot be chosen without its columns.
  const bool whole = options.kind == KernelKind::precomputed;
  const Distinct all =
      whole ? Distinct{std::ranges::to<std::vector>(std::views::iota(Index{0}, x.rows())), counts}
            : distinct_rows(x, y, counts);
  const Index size = std::ssize(all.rows);
  const Index repeats = options.kind == KernelKind::finite ? y.cols() : 1;
  const Index count = whole ? size : std::clamp<Index>(most_points / repeats, 1, size);
  Distinct sample;
  for (const Index i : Random(0, Stream::solver).subset(size, count)) {
    sample.rows.push_back(all.rows[i]);
    sample.weights.push_back(all.weights[i]);
  }
  Matrix target = select_rows(y, sample.rows);
  const Matrix points = select_rows(x, sample.rows);
  const auto [gram, residual, roots] =
      weighted_problem(network, points, target, sample.weights, options, execution);
  for (Index i = 0; i < count; ++i) scale(target.row(i), roots[i * repeats]);
  const double top = top_eigenvalue(DenseOperator(gram), execution);
  require_learnable(top);

  std::vector<Index> ratios = log_spaced_steps(kLargestRatio);
  std::erase(ratios, 0);
  Vector errors(2 * ratios.size());
  double longest = 0;
  const std::vector<std::vector<Index>> groups = neighbourhoods(points, repeats);
  std::vector<Matrix> blocks(groups.size());
  for (auto&& [block, rows] : std::views::zip(blocks, groups)) block = block_of(gram, rows);
  for (const auto& [rows, pairs] :
       std::views::zip(groups, dense_eigenpairs(std::move(blocks), execution.threads))) {
    const auto& [values, directions] = pairs;
    add_left_out(directions, select_rows(residual, rows), kept_shares(ratios, values, top), errors);
    longest = std::max(longest, most_steps(values, top));
  }
  scale(errors, 1 / norm(target));

  Regularization best{top, HUGE_VAL, 1, HUGE_VAL};
  for (const auto [i, ratio] : std::views::enumerate(ratios)) {
    const auto steps = static_cast<double>(ratio);
    if (errors[2 * i] < best.ridge_residual)
      std::tie(best.ridge, best.ridge_residual) = std::pair(top / steps, errors[2 * i]);
    if (steps < longest && errors[2 * i + 1] < best.steps_residual)
      std::tie(best.steps, best.steps_residual) = std::pair(ratio, errors[2 * i + 1]);
  }
  best.steps = best.steps * size / count;
  return best;
}

}  // namespace tangentia
