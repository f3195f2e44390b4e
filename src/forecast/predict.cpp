#include "tangentia/predict.hpp"

#include <algorithm>
#include <cmath>

#include "base/require.hpp"
#include "forecast/converged.hpp"
#include "forecast/outputs.hpp"
#include "kernel/cross_operator.hpp"
#include "kernel/source.hpp"

namespace tangentia {
namespace {

Forecast after_steps(const Network& network, MatrixView x, MatrixView y, MatrixView test_x,
                     Index steps, const PredictOptions& options, const Execution& execution) {
  require(!options.variance, "the variance is that at convergence; leave out the steps");
  require_within(steps, 0, kMaxSteps - 1, "the number of steps");
  Forecast result = forecast(network, x, y,
                             {.learning_rate = options.learning_rate,
                              .steps = steps,
                              .tolerance = 0,
                              .at = {steps},
                              .loss = options.loss,
                              .momentum = options.momentum,
                              .accuracy = options.accuracy,
                              .kernel = options.kernel,
                              .trust = false,
                              .test_x = test_x,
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
Evaluated evaluate_fit(const Network& network, MatrixView x, const Converged& fitted,
                       MatrixView test_x, const KernelOptions& kernel, const Execution& execution) {
  const KernelSource source(network, x, kernel);
  const Matrix vectors = as_vectors(fitted.coefficients, kernel.kind == KernelKind::finite);
  const Matrix values = cross_operator(source, test_x, fitted.precision, execution)(
      fitted.doubts.rows() > 0 ? stacked(vectors, fitted.doubts) : vectors);
  Evaluated result{as_outputs(values.view().slice(0, vectors.rows()), kernel.outputs)};
  add_scaled(result.outputs.values(), 1,
             initial_outputs(network, test_x, kernel.outputs, kernel, execution).values());
  const Index repeats = source.rows_per_point();
  for (Index i = 0; i < test_x.rows(); ++i) {
    result.doubt = std::max(result.doubt, norm(values.view().block(vectors.rows(), i * repeats,
                                                                   fitted.doubts.rows(), repeats)));
  }
  return result;
}

Vector variances(const Network& network, MatrixView x, MatrixView test_x,
                 const KernelOptions& kernel, const ResolvedInverse& solver,
                 const Execution& execution) {
  constexpr Index kBlock = 1024;
  require(kernel.kind != KernelKind::precomputed,
          "a precomputed kernel lacks the test points' own values, so it has no variance");
  const KernelSource source(network, x, kernel);
  Vector values = source.diagonal(test_x, execution.threads);
  for (Index first = 0; first < test_x.rows(); first += kBlock) {
    const MatrixView points = test_x.slice(first, std::min(kBlock, test_x.rows() - first));
    const Vector explained =
        solver.quadratic_forms(cross_kernel(network, points, x, kernel, execution));
    add_scaled(std::span(values).subspan(first * source.rows_per_point(), explained.size()), -1,
               explained);
  }
  for (double& value : values) value = std::max(value, 0.0);
  return values;
}

}  // namespace

Prediction predict(const Network& network, MatrixView x, MatrixView y, MatrixView test_x,
                   const PredictOptions& options, const Execution& execution) {
  require_data(x, "the input");
  require_target(y, x.rows());
  require_data(test_x, "the test input");
  check_test_set(test_x, {}, x.cols(), y.cols());
  if (options.steps) {
    Forecast run = after_steps(network, x, y, test_x, *options.steps, options, execution);
    return {.outputs = std::move(run.snapshots[0].outputs),
            .learning_rate = run.learning_rate,
            .error = run.snapshots[0].error + run.curve[0].error,
            .products = run.products};
  }
  const KernelOptions kernel = for_outputs(options.kernel, y.cols());
  const Converged solved = converged_fit(network, x, y, options, execution);
  auto [outputs, doubt] = evaluate_fit(network, x, solved, test_x, kernel, execution);
  Prediction result{.outputs = std::move(outputs),
                    .error = std::max(solved.error, doubt * std::sqrt(y.rows()) / norm(y)),
                    .products = solved.products};
  if (!solved.factor) return result;
  result.rank = solved.factor->rank();
  if (options.variance)
    result.variances = variances(network, x, test_x, kernel, *solved.factor, execution);
  return result;
}

Matrix fit(const Network& network, MatrixView x, MatrixView y, const PredictOptions& options,
           const Execution& execution) {
  require_labels(y, x.rows());
  if (options.steps && norm(y) > 0)
    return after_steps(network, x, y, {}, *options.steps, options, execution)
        .snapshots[0]
        .coefficients;
  return converged_fit(network, x, y, options, execution).coefficients;
}

Matrix outputs_from(const Network& network, MatrixView x, MatrixView coefficients,
                    MatrixView test_x, const KernelOptions& options, const Execution& execution) {
  require_data(coefficients, "the coefficients");
  require_data(test_x, "the test input");
  require(coefficients.rows() == x.rows(), "there are ", coefficients.rows(),
          " rows of coefficients for ", x.rows(), " points");
  return evaluate_fit(network, x, {Matrix(coefficients)}, test_x,
                      for_outputs(options, coefficients.cols()), execution)
      .outputs;
}

}  // namespace tangentia
