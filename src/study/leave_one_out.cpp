#include "tangentia/leave_one_out.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/require.hpp"
#include "study/weighted.hpp"
#include "tangentia/learning.hpp"

namespace tangentia {
namespace {

// Directions below this share of the top eigenvalue are not resolved well enough to be fitted.
constexpr Index kLargestRatio = 10'000'000'000;

class Smoother {
 public:
  Smoother(DenseEigenpairs pairs, const Matrix& targets)
      : pairs_(std::move(pairs)),
        squares_(pairs_.vectors),
        components_(row_products(targets, pairs_.vectors)) {
    for (double& value : squares_.values()) value *= value;
  }

  [[nodiscard]] const Vector& values() const { return pairs_.values; }
  [[nodiscard]] double top() const { return pairs_.values[0]; }
  [[nodiscard]] double slowest() const { return pairs_.values.back(); }

  /// For each row of `kept`: the share of each direction that a fit leaves in the residual.
  [[nodiscard]] Vector left_out(const Matrix& kept) const {
    const Matrix diagonals = product(kept, squares_);
    Vector errors(kept.rows());
    for (Index output = 0; output < components_.rows(); ++output) {
      Matrix residuals = kept;
      weigh_columns(residuals.view(), components_.row(output));
      residuals = product(residuals, pairs_.vectors);
      std::ranges::transform(residuals.values(), diagonals.values(), residuals.data(),
                             std::divides{});
      for (Index i = 0; i < kept.rows(); ++i)
        errors[i] = std::hypot(errors[i], norm(residuals.row(i)));
    }
    return errors;
  }

 private:
  DenseEigenpairs pairs_;
  Matrix squares_;
  Matrix components_;
};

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
  auto [gram, residual, roots] = weighted_problem(network, select_rows(x, sample.rows), target,
                                                  sample.weights, options, execution);
  for (Index i = 0; i < count; ++i) scale(target.row(i), roots[i * repeats]);
  const double length = norm(target);
  const Smoother smoother(dense_eigenpairs(std::move(gram), count * repeats, execution.threads),
                          transposed(residual));
  require_learnable(smoother.top());

  std::vector<Index> ratios = log_spaced_steps(kLargestRatio);
  std::erase(ratios, 0);
  // Even rows are for a ridge of the top eigenvalue over the ratio, and odd ones for so many steps.
  Matrix kept(2 * std::ssize(ratios), count * repeats);
  for (const auto [i, ratio] : std::views::enumerate(ratios)) {
    const auto steps = static_cast<double>(ratio);
    for (const auto [j, value] : std::views::enumerate(smoother.values())) {
      const double share = std::max(value, 0.0) / smoother.top();
      kept(2 * i, j) = 1 / (1 + steps * share);
      kept(2 * i + 1, j) = std::exp(steps * std::log1p(-share));
    }
  }
  Vector errors = smoother.left_out(kept);
  scale(errors, 1 / length);

  Regularization best{smoother.top(), HUGE_VAL, 1, HUGE_VAL};
  for (const auto [i, ratio] : std::views::enumerate(ratios)) {
    const auto steps = static_cast<double>(ratio);
    if (errors[2 * i] < best.ridge_residual)
      std::tie(best.ridge, best.ridge_residual) = std::pair(smoother.top() / steps, errors[2 * i]);
    // Once only the slowest direction is left, the ratio says nothing.
    const bool is_meaningful = smoother.slowest() * steps < 3 * smoother.top();
    if (is_meaningful && errors[2 * i + 1] < best.steps_residual)
      std::tie(best.steps, best.steps_residual) = std::pair(ratio, errors[2 * i + 1]);
  }
  best.steps = best.steps * size / count;
  return best;
}

}  // namespace tangentia
