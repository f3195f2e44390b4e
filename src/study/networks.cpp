#include "analysis/outputs.hpp"
#include "core/require.hpp"
#include "dynamics/bracket.hpp"
#include "tangentia/predict.hpp"
#include "tangentia/spectrum.hpp"
#include "trust/horizon.hpp"

// The analyses of a network: each binds its kernel to the points, and passes that on.
namespace tangentia {
namespace {

std::unique_ptr<TangentSystem> system_for(const Network& network, MatrixView x, MatrixView y,
                                          KernelOptions options, MatrixView test_x = {}) {
  require_data(x, "the input");
  require_labels(y, x.rows());
  options.outputs = y.cols();
  return network_system(network, x, options, test_x);
}

}  // namespace

Forecast forecast(const Network& network, MatrixView x, MatrixView y,
                  const ForecastOptions& options, const Execution& execution) {
  check_options(options);
  const auto system = system_for(network, x, y, options.kernel, options.test_x);
  check_test_set(options.test_x, options.test_y, x.cols(), y.cols());
  Forecast result = forecast(*system, y, options, execution);
  if (options.trust && result.status != ForecastStatus::unstable &&
      describes_training(options.kernel)) {
    unless_cancelled(result, [&] {
      const Matrix residual = relative_residual(*system, y, options.initial_outputs, execution);
      result.trust = find_trust(network, x, y, residual, options, result,
                                {execution.threads, execution.memory, execution.progress});
    });
  }
  return result;
}

Prediction predict(const Network& network, MatrixView x, MatrixView y, MatrixView test_x,
                   const PredictOptions& options, const Execution& execution) {
  require_data(test_x, "the test input");
  return predict(*system_for(network, x, y, options.kernel, test_x), y, options, execution);
}

Matrix fit(const Network& network, MatrixView x, MatrixView y, const PredictOptions& options,
           const Execution& execution) {
  return fit(*system_for(network, x, y, options.kernel), y, options, execution);
}

Matrix outputs_from(const Network& network, MatrixView x, MatrixView coefficients,
                    MatrixView test_x, const KernelOptions& options, const Execution& execution) {
  require_data(test_x, "the test input");
  return outputs_from(*system_for(network, x, coefficients, options, test_x), coefficients,
                      execution);
}

Spectrum spectrum(const Network& network, MatrixView x, const SpectrumOptions& options,
                  const Execution& execution) {
  return spectrum(*network_system(network, x, options.kernel), options, execution);
}

}  // namespace tangentia
