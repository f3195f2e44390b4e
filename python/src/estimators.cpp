#include "binding.hpp"
#include "tangentia/estimator.hpp"
#include "tangentia/predict.hpp"

namespace tangentia::python {
namespace {

const workflow::OptionTable& estimator_table() {
  using enum workflow::Type;
  static const workflow::OptionTable table =
      with_execution(workflow::kernel_table() + workflow::OptionTable{{"steps", count},
                                                                      {"early_stopping", toggle},
                                                                      {"fit_intercept", toggle}});
  return table;
}

workflow::Problem problem_of(const Array& x, const std::vector<Index>& shape) {
  workflow::Problem problem;
  problem.x = view(x);
  problem.shape = shape;
  return problem;
}

nb::dict fit_points(const Net& net, const Array& x, const Array& y,
                    const std::optional<Array>& weights, const std::vector<Index>& shape,
                    const nb::dict& keywords) {
  const Matrix counts(view(weights));
  Estimate result = Call(estimator_table(), keywords)(
      net, problem_of(x, shape), [&](const workflow::Request& request) {
        EstimatorOptions options{.kernel = kernel_options(request)};
        request.given.take("ridge", options.ridge);
        request.given.take("steps", options.steps);
        request.given.take("early_stopping", options.early_stopping);
        request.given.take("fit_intercept", options.intercept);
        options.weights = counts.values();
        return estimate(request.net.network, view(x), view(y), options, request.execution);
      });
  const nb::dict fields;
  fields["coefficients"] = to_numpy(std::move(result.coefficients));
  fields["intercept"] = to_numpy(std::move(result.intercept));
  fields["ridge"] = result.ridge;
  fields["steps"] = result.steps;
  return fields;
}

nb::object predict_fitted(const Net& net, const Array& x, const Array& coefficients,
                          const Array& test_x, const std::vector<Index>& shape,
                          const nb::dict& keywords) {
  return to_numpy(Call(estimator_table(), keywords)(
      net, problem_of(x, shape), [&](const workflow::Request& request) {
        return outputs_from(request.net.network, view(x), view(coefficients), view(test_x),
                            kernel_options(request), request.execution);
      }));
}

}  // namespace

void bind_estimators(nb::module_& module) {
  const auto any = nb::arg();
  module.def("fit", fit_points, any, any, any, nb::arg().none(), any, any);
  module.def("predict_fitted", predict_fitted);
}

}  // namespace tangentia::python
