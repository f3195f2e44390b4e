#include "core/require.hpp"
#include "dynamics/bracket.hpp"
#include "real/real.hpp"
#include "tangentia/predict.hpp"
#include "tangentia/spectrum.hpp"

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
  require_data(x, "the input");
  require_labels(y, x.rows());
  check_test_set(options.test_x, options.test_y, x.cols(), y.cols());
  require(options.repeats == 1 || network.weights.empty(),
          "repeats draw new weights, but this network's are given");
  Forecast result = options.optimizer == Optimizer::adam
                        ? forecast_without_kernel({&network, x}, y, options)
                        : forecast(*system_for(network, x, y, options.kernel, options.test_x), y,
                                   options, execution);
  add_real({&network, x}, y, options, result, execution);
  return result;
}

Forecast forecast(const DifferentiableModel& model, MatrixView y, const ForecastOptions& options,
                  const Execution& execution) {
  check_options(options);
  require(options.repeats == 1, "repeats draw new weights, but this model's are given");
  check_model_target(model, y, options.test_y);
  Forecast result =
      options.optimizer == Optimizer::adam
          ? forecast_without_kernel({.model = &model}, y, options)
          : forecast(*model.system(y.rows(), options.kernel.ridge), y, options, execution);
  add_real({.model = &model}, y, options, result, execution);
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
