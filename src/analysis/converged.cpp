#include "analysis/converged.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/outputs.hpp"
#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/ranks.hpp"
#include "core/require.hpp"
#include "linalg/solve.hpp"

namespace tangentia {
namespace {

// On Fashion-MNIST, more rows cost as much to prepare as they save in products.
constexpr double kNystromRows = 1000;
constexpr double kLeastNystromRows = 50;
constexpr Index kMostProducts = 300;
// The test points' error can exceed the training points'.
constexpr double kResidualShare = 0.25;

// From the typical size of a doubt to the largest.
constexpr double kDoubtMargin = 4;

// With room for the points, and for the variances of a block of test points.
double dense_bytes(Index rows) {
  return 8 * static_cast<double>(rows) * static_cast<double>(rows + 2048);
}

Converged solve_exactly(const TangentSystem& system, const Matrix& residual,
                        const Execution& execution) {
  Matrix gram = system.entries(execution);
  const double resolution = system.resolution(gram);
  ResolvedInverse factor(
      std::move(gram), [&] { return system.entries(execution); }, resolution, system.ridge(),
      execution.threads);
  auto [vectors, doubts, rounding] =
      factor.solve(as_vectors(residual, system.rows_per_point() > 1));
  scale(doubts.values(), kDoubtMargin / std::sqrt(doubts.rows()));
  return {as_outputs(vectors, residual.cols()), std::move(doubts), std::move(factor),
          rounding > 0 ? kDoubtMargin * rounding * std::sqrt(residual.rows()) / norm(residual) : 0};
}

Nystrom preconditioner(const TangentSystem& system, Index rows, const Execution& execution) {
  const Index count = system.count(Points::training);
  const Index repeats = system.rows_per_point();
  const std::vector<Index> points =
      Random(0, Stream::solver).subset(count, std::clamp<Index>(rows / repeats, 1, count));
  std::vector<Index> chosen(points.size() * repeats);
  for (Index i = 0; i < std::ssize(chosen); ++i)
    chosen[i] = points[i / repeats] * repeats + i % repeats;
  Matrix values = system.rows(Points::training, points, execution);
  Vector diagonal = system.diagonal(Points::training, execution.threads);
  if (diagonal.empty()) {
    double sum = 0;
    for (Index i = 0; i < values.rows(); ++i) sum += values(i, chosen[i]);
    diagonal.assign(system.size(), sum / static_cast<double>(values.rows()));
  }
  require_learnable(std::ranges::max(diagonal));
  // Ranks must arrive at the same bits, which BLAS gives only on the same number of threads.
  const auto threads =
      static_cast<int>(least_over(execution.ranks, worker_count(execution.threads)));
  return {std::move(values), chosen, diagonal, system.ridge(), threads};
}

Converged solve_iteratively(const TangentSystem& system, Matrix residual, double accuracy,
                            const Execution& execution) {
  // No coefficients fit this part, and it would keep the iteration from converging.
  if (const std::optional<Matrix> unlearned = unlearned_part(system, residual))
    add_scaled(residual.values(), -1, unlearned->values());
  const Matrix targets = as_vectors(residual, system.rows_per_point() > 1);
  const double row_bytes = 8 * static_cast<double>(system.size());
  const double iteration = kSolveCopies * row_bytes * static_cast<double>(targets.rows());
  // The rows are computed before the tiles, from points in float64.
  const double points = system.working_bytes(Precision::float64);
  require_memory(points + iteration + kLeastNystromRows * row_bytes, "solving for this many points",
                 execution);
  const double budget = least_over(execution.ranks, memory_budget(execution));
  const double rows = std::clamp((budget - points - iteration) / row_bytes / 2, 1.0, kNystromRows);
  const Nystrom nystrom = preconditioner(system, static_cast<Index>(rows), execution);

  Execution rest = execution;
  if (execution.memory > 0) rest.memory -= rows * row_bytes;
  Solution solution;
  for (Precision precision = system.precision_for({}, accuracy * kResidualShare);;
       precision = Precision::float64) {
    const PlannedGram gram = system.gram(precision, {iteration, iteration}, rest);
    solution =
        solve(*gram.matrix, nystrom, targets, {accuracy * kResidualShare, accuracy, kMostProducts},
              std::move(solution), execution);
    const double error = solution.residual + solution.rounding;
    if (error <= accuracy || precision == Precision::float64)
      return {as_outputs(solution.vectors, residual.cols()),
              solution.doubts,
              std::nullopt,
              error,
              solution.products,
              precision};
  }
}

}  // namespace

bool fits_densely(Index rows, const Execution& execution) {
  return dense_bytes(rows) <= least_over(execution.ranks, memory_budget(execution));
}

Converged converged_fit(const TangentSystem& system, MatrixView y, const PredictOptions& options,
                        const Execution& execution) {
  require_accuracy(options.accuracy);
  const Matrix residual = starting_residual(system, y, execution);
  if (options.variance) {
    require_memory(dense_bytes(system.size()), "the variance", execution);
    return solve_exactly(system, residual, execution);
  }
  const bool fits = fits_densely(system.size(), execution);
  if (fits && system.size() <= options.dense_limit)
    return solve_exactly(system, residual, execution);
  Converged solved = solve_iteratively(system, residual, options.accuracy, execution);
  if (solved.error <= options.accuracy) return solved;
  require(fits, "the iteration stopped at a residual of ", solved.error,
          ", short of the accuracy, as the kernel is nearly "
          "singular on these points; add a ridge, give a number of steps, or allow ",
          dense_bytes(system.size()) / 1e9, " GB more for an exact solve");
  Converged exact = solve_exactly(system, residual, execution);
  exact.products = solved.products;
  return exact;
}

}  // namespace tangentia
