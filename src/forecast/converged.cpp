#include "forecast/converged.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/ranks.hpp"
#include "base/require.hpp"
#include "forecast/outputs.hpp"
#include "kernel/gram.hpp"
#include "kernel/null_space.hpp"
#include "spectral/solve.hpp"

namespace tangentia {
namespace {

// On Fashion-MNIST, more rows cost as much to prepare as they save in products.
constexpr double kNystromRows = 1000;
constexpr double kLeastNystromRows = 50;
constexpr Index kMostProducts = 300;
// The test points' error can exceed the training points'.
constexpr double kResidualShare = 0.25;

// From the typical effect of rounding to the largest.
constexpr double kDoubtMargin = 4;

// With room for the points, and for the variances of a block of test points.
double dense_bytes(Index rows) {
  return 8 * static_cast<double>(rows) * static_cast<double>(rows + 2048);
}

Converged solve_exactly(const KernelSource& source, const Matrix& residual,
                        const Execution& execution) {
  ResolvedInverse factor(
      [&] { return gram_matrix(source.network(), source.x(), source.options(), execution); },
      source.resolution(), execution.threads);
  auto [vectors, doubts, rounding] =
      factor.solve(as_vectors(residual, source.rows_per_point() > 1));
  scale(doubts.values(), kDoubtMargin / std::sqrt(doubts.rows()));
  return {as_outputs(vectors, residual.cols()), std::move(doubts), std::move(factor),
          rounding > 0 ? kDoubtMargin * rounding * std::sqrt(residual.rows()) / norm(residual) : 0};
}

Nystrom preconditioner(const KernelSource& source, Index rows, const Execution& execution) {
  const MatrixView x = source.x();
  const Index repeats = source.rows_per_point();
  const std::vector<Index> points =
      Random(0, Stream::solver).subset(x.rows(), std::clamp<Index>(rows / repeats, 1, x.rows()));
  std::vector<Index> chosen(points.size() * repeats);
  for (Index i = 0; i < std::ssize(chosen); ++i)
    chosen[i] = points[i / repeats] * repeats + i % repeats;
  const Vector diagonal = source.diagonal(x, execution.threads);
  require_learnable(std::ranges::max(diagonal));
  // Ranks must arrive at the same bits, which BLAS gives only on the same number of threads.
  const auto threads =
      static_cast<int>(least_over(execution.ranks, worker_count(execution.threads)));
  return {cross_kernel(source.network(), select_rows(x, points), x, source.options(), execution),
          chosen, diagonal, source.options().ridge, threads};
}

Converged solve_iteratively(const KernelSource& source, Matrix residual, double accuracy,
                            const Execution& execution) {
  // No coefficients fit this part, and it would keep the iteration from converging.
  if (const std::optional<Matrix> unlearned = null_space_part(source, residual))
    add_scaled(residual.values(), -1, unlearned->values());
  const Matrix targets = as_vectors(residual, source.rows_per_point() > 1);
  const double row_bytes = 8 * static_cast<double>(source.size());
  const double iteration = kSolveCopies * row_bytes * static_cast<double>(targets.rows());
  // The rows are computed before the tiles, from points in float64.
  const double points = std::max(source.bytes(source.x().rows(), Precision::float64),
                                 least_gram_bytes(source, Precision::float64));
  require_memory(points + iteration + kLeastNystromRows * row_bytes, "solving for this many points",
                 execution);
  const double budget = least_over(execution.ranks, memory_budget(execution));
  const double rows = std::clamp((budget - points - iteration) / row_bytes / 2, 1.0, kNystromRows);
  const Nystrom nystrom = preconditioner(source, static_cast<Index>(rows), execution);

  Execution rest = execution;
  if (execution.memory > 0) rest.memory -= rows * row_bytes;
  for (Precision precision = first_precision(source, accuracy * kResidualShare);;
       precision = Precision::float64) {
    const Gram gram = planned_gram(source, precision, {iteration, iteration}, rest);
    const Solution solution =
        solve(*gram.matrix, nystrom, targets, accuracy * kResidualShare, kMostProducts, execution);
    // Independent errors stretch a given vector by half of their spectral norm.
    const double rounding = gram.matrix->rounding_error() / 2 * norm(solution.vectors);
    const double error = solution.residual + (rounding > 0 ? rounding / norm(targets) : 0);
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

Converged converged_fit(const Network& network, MatrixView x, MatrixView y,
                        const PredictOptions& options, const Execution& execution) {
  require_accuracy(options.accuracy);
  const KernelSource source(network, x, for_outputs(options.kernel, y.cols()));
  const Matrix residual = starting_residual(network, x, y, source.options(), execution);
  if (options.variance) {
    require_memory(dense_bytes(source.size()), "the variance", execution);
    return solve_exactly(source, residual, execution);
  }
  const bool fits = fits_densely(source.size(), execution);
  if (fits && source.size() <= options.dense_limit)
    return solve_exactly(source, residual, execution);
  Converged solved = solve_iteratively(source, residual, options.accuracy, execution);
  if (solved.error <= options.accuracy) return solved;
  require(fits, "the iteration stopped at a residual of ", solved.error,
          ", short of the accuracy, as the kernel is nearly "
          "singular on these points; add a ridge, give a number of steps, or allow ",
          dense_bytes(source.size()) / 1e9, " GB more for an exact solve");
  return solve_exactly(source, residual, execution);
}

}  // namespace tangentia
