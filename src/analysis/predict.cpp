#include "tangentia/predict.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "analysis/converged.hpp"
#include "analysis/outputs.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"

namespace tangentia {
namespace {

// Each step adds the rounding of the slowest directions, and a test point can magnify that. The
// factor covers the 70 that has been seen.
constexpr double kTestRounding = 100 * kEntryRounding;

Forecast after_steps(const TangentSystem& system, MatrixView y, Index steps,
                     const PredictOptions& options, const Execution& execution) {
  require(!options.variance, "the variance is that at convergence; leave out the steps");
  require_within(steps, 0, kMaxSteps - 1, "the number of steps");
  Forecast result = forecast(system, y,
                             {.learning_rate = options.learning_rate,
                              .steps = steps,
                              .tolerance = 0,
                              .at = {steps},
                              .loss = options.loss,
                              .momentum = options.momentum,
                              .accuracy = options.accuracy,
                              .snapshots = {steps}},
                             execution);
  if (result.limit == ForecastLimit::cancelled) throw Cancelled();
  require(result.status != ForecastStatus::unstable, "the learning rate ", result.learning_rate,
          " is unstable; it must be below ", result.max_learning_rate);
  require(result.resolved_steps >= steps, "the forecast is resolved only up to step ",
          result.resolved_steps, "; ask for fewer steps, or for the prediction at convergence");
  return result;
}

struct Evaluated {
  Matrix outputs;
  double doubt = 0;  // The largest at any test point.
};

// One pass over the cross kernel serves the coefficients and their doubts.
Evaluated evaluate_fit(const TangentSystem& system, const Converged& fitted,
                       const Execution& execution) {
  const Index outputs = fitted.coefficients.cols();
  const Matrix vectors = as_vectors(fitted.coefficients, system.rows_per_point() > 1);
  const Matrix values = system.cross(fitted.precision, execution)(
      fitted.doubts.rows() > 0 ? stacked(vectors, fitted.doubts) : vectors);
  Evaluated result{as_outputs(values.view().slice(0, vectors.rows()), outputs)};
  add_scaled(result.outputs.values(), 1,
             system.initial_outputs(Points::test, outputs, execution).values());
  const Index repeats = system.rows_per_point();
  for (Index i = 0; i < result.outputs.rows(); ++i) {
    result.doubt = std::max(result.doubt, norm(values.view().block(vectors.rows(), i * repeats,
                                                                   fitted.doubts.rows(), repeats)));
  }
  return result;
}

Vector variances(const TangentSystem& system, const ResolvedInverse& solver,
                 const Execution& execution) {
  constexpr Index kBlock = 1024;
  Vector values = system.diagonal(Points::test, execution.threads);
  require(!values.empty(),
          "a precomputed kernel lacks the test points' own values, so it has no variance");
  for (const auto block :
       std::views::iota(Index{0}, system.count(Points::test)) | std::views::chunk(kBlock)) {
    const Vector explained = solver.quadratic_forms(
        system.rows(Points::test, std::ranges::to<std::vector>(block), execution));
    add_scaled(std::span(values).subspan(block[0] * system.rows_per_point(), explained.size()), -1,
               explained);
  }
  for (double& value : values) value = std::max(value, 0.0);
  return values;
}

}  // namespace

Prediction predict(const TangentSystem& system, MatrixView y, const PredictOptions& options,
                   const Execution& execution) {
  require_target(y, system.count(Points::training));
  if (options.steps) {
    Forecast run = after_steps(system, y, *options.steps, options, execution);
    return {.outputs = std::move(run.snapshots[0].outputs),
            .learning_rate = run.learning_rate,
            .error = run.snapshots[0].error + run.curve[0].error +
                     kTestRounding * static_cast<double>(*options.steps) / (1 - options.momentum),
            .products = run.products};
  }
  const Converged solved = converged_fit(system, y, options, execution);
  auto [outputs, doubt] = evaluate_fit(system, solved, execution);
  Prediction result{.outputs = std::move(outputs),
                    .error = std::max(solved.error, doubt * std::sqrt(y.rows()) / norm(y)),
                    .products = solved.products};
  if (!solved.factor) return result;
  result.rank = solved.factor->rank();
  if (options.variance) result.variances = variances(system, *solved.factor, execution);
  return result;
}

Matrix fit(const TangentSystem& system, MatrixView y, const PredictOptions& options,
           const Execution& execution) {
  if (options.steps && norm(y) > 0)
    return after_steps(system, y, *options.steps, options, execution).snapshots[0].coefficients;
  return converged_fit(system, y, options, execution).coefficients;
}

Matrix outputs_from(const TangentSystem& system, MatrixView coefficients,
                    const Execution& execution) {
  require_labels(coefficients, system.count(Points::training));
  return evaluate_fit(system, {Matrix(coefficients)}, execution).outputs;
}

}  // namespace tangentia
