#include "tangentia/estimator.hpp"

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "study/weighted.hpp"
#include "tangentia/leave_one_out.hpp"
#include "tangentia/predict.hpp"

namespace tangentia {
namespace {

// Subtracts the mean row, and returns it. Measuring from the first row makes a constant exact.
Vector remove_mean(Matrix& y, std::span<const double> weights) {
  Vector mean(std::from_range, y.row(0));
  Vector sum(y.cols());
  double total = 0;
  for (Index i = 0; i < y.rows(); ++i) {
    const double weight = weights.empty() ? 1 : weights[i];
    add_scaled(y.row(i), -1, mean);
    add_scaled(sum, weight, y.row(i));
    total += weight;
  }
  for (Index i = 0; i < y.rows(); ++i) add_scaled(y.row(i), -1 / total, sum);
  add_scaled(mean, 1 / total, sum);
  return mean;
}

// Leave-one-out counts steps at half the stable limit, where a network's default may be lower.
Matrix fit_at_half_limit(const Network& network, MatrixView x, MatrixView y, PredictOptions options,
                         const Execution& execution) {
  if (options.steps && norm(y) > 0) {
    const ForecastOptions limit{
        .steps = 0, .tolerance = 0, .kernel = options.kernel, .trust = false};
    options.learning_rate = forecast(network, x, y, limit, execution).max_learning_rate / 2;
  }
  return fit(network, x, y, options, execution);
}

}  // namespace

Estimate estimate(const Network& network, MatrixView x, MatrixView y,
                  const EstimatorOptions& options, const Execution& execution) {
  require_labels(y, x.rows());
  check_weights(options.weights, x.rows());
  // The choice and the fit would each compute this costly matrix.
  if (is_pooled(network) && options.kernel.kind != KernelKind::precomputed) {
    EstimatorOptions given = options;
    given.kernel.ridge = 0;
    const Matrix gram = gram_matrix(network, x, given.kernel, execution);
    given.kernel = {KernelKind::precomputed};
    return estimate({}, gram, y, given, execution);
  }
  Matrix target(y);
  Estimate result{
      .intercept = options.intercept ? remove_mean(target, options.weights) : Vector(y.cols()),
      .ridge = options.ridge.value_or(0),
      .steps = options.steps};
  KernelOptions kernel = options.kernel;
  kernel.ridge = result.ridge;
  if (!options.steps && (options.early_stopping || !options.ridge)) {
    const Regularization chosen = choose_regularization(network, x, target, kernel, kLeftOutPoints,
                                                        execution, options.weights);
    if (options.early_stopping) {
      result.steps = chosen.steps;
    } else {
      kernel.ridge = result.ridge = chosen.ridge;
    }
  }

  if (options.weights.empty()) {
    result.coefficients =
        fit_at_half_limit(network, x, target, {.steps = result.steps, .kernel = kernel}, execution);
    return result;
  }
  const Weighted plain = weighted_problem(network, x, target, options.weights, kernel, execution);
  Matrix found = fit({}, plain.gram, plain.residual,
                     {.steps = result.steps, .kernel = {KernelKind::precomputed}}, execution);
  for (Index i = 0; i < found.rows(); ++i) scale(found.row(i), plain.roots[i]);
  result.coefficients = Matrix(MatrixView(found.data(), y.rows(), y.cols()));
  return result;
}

}  // namespace tangentia
