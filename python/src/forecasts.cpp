

#include <ranges>

#include "binding.hpp"
#include "tangentia/leave_one_out.hpp"
#include "tangentia/predict.hpp"
#include "tangentia/verify.hpp"

namespace tangentia::python {
namespace {

using Frequencies = std::vector<FrequencyForecast>;

ForecastOptions forecast_options(const Net& net, Keywords& keywords) {
  ForecastOptions options{.loss = net.loss, .kernel = kernel_options(net, keywords)};
  keywords.take("learning_rate", options.learning_rate);
  keywords.take("steps", options.steps);
  keywords.take("tolerance", options.tolerance);
  keywords.take("at", options.at);
  keywords.take("loss", options.loss);
  keywords.take("momentum", options.momentum);
  keywords.take("accuracy", options.accuracy);
  keywords.take("precision", options.precision);
  keywords.take("max_products", options.max_products);
  keywords.take("trust", options.trust);
  keywords.take("snapshots", options.snapshots);
  return options;
}

nb::object frequency_fields(const Frequencies& rows) {
  if (rows.empty()) return nb::none();
  using Row = FrequencyForecast;
  return dictionary({{"k", column(rows, &Row::frequency)},
                     {"share", column(rows, &Row::share)},
                     {"share_error", column(rows, &Row::share_error)},
                     {"steps", column(rows,
                                      [](const Row& row) {
                                        return row.steps ? row.steps->to_double()
                                               : row.eigenvalue.is_resolved() ? HUGE_VAL
                                                                              : NAN;
                                      })},
                     {"undersampled", column(rows, &Row::undersampled).attr("astype")("bool")}});
}

nb::dict forecast_fields(Forecast result, Frequencies frequencies = {},
                         const std::optional<Training>& trained = std::nullopt) {
  const auto& trust = result.trust;
  const auto& tests = result.test_curve;
  nb::dict fields =
      dictionary({{"status", result.status},
                  {"limit", result.limit},
                  {"learning_rate", result.learning_rate},
                  {"max_learning_rate", result.max_learning_rate},
                  {"steps_to_tolerance", result.steps_to_tolerance},
                  {"steps_error", result.steps_error},
                  {"steps_lower_bound", result.steps_lower_bound},
                  {"floor", result.floor},
                  {"curve", dictionary({{"step", column(result.curve, &CurvePoint::step)},
                                        {"residual", column(result.curve, &CurvePoint::residual)},
                                        {"error", column(result.curve, &CurvePoint::error)}})},
                  {"resolved_steps", result.resolved_steps},
                  {"precision", result.precision},
                  {"products", result.products}});
  if (trust) {
    fields["trusted_steps"] = trust->steps;
    fields["trust"] = dictionary(
        {{"limit", trust->limit}, {"width", trust->width}, {"output_scale", trust->output_scale}});
  }
  if (result.best) {
    fields["best_step"] = result.best->step;
    fields["test_residual"] = result.best->residual;
    fields["test_curve"] = dictionary({{"step", column(tests, &TestPoint::step)},
                                       {"residual", column(tests, &TestPoint::residual)}});
    if (result.best->accuracy)
      fields["test_curve"]["accuracy"] = column(tests, &TestPoint::accuracy);
  }
  if (!frequencies.empty()) fields["frequencies"] = frequency_fields(frequencies);
  if (!result.snapshots.empty()) fields["snapshots"] = snapshot_fields(std::move(result.snapshots));
  if (trained) {
    const Agreement agreement = compare(result, *trained);
    fields["trained"] = training_fields(*trained);
    fields["follows"] = agreement.follows;
    fields["parted_at"] = agreement.parted_at;
  }
  std::optional<Training> readings;
  if (trained)
    readings = Training{.curve = trained->curve, .peak_residual = trained->peak_residual};
  fields["_charts"] = lazy_charts([result = std::move(result), frequencies = std::move(frequencies),
                                   readings] {
    std::vector charts{curve_chart(&result, readings ? &*readings : nullptr), energy_chart(result)};
    if (!frequencies.empty()) charts.append_range(frequency_charts(frequencies, result.trust));
    return charts;
  });
  return fields;
}

Frequencies frequencies_of(const Net& net, const SphereData& data, std::optional<Index> samples,
                           const Forecast& result, ForecastOptions options) {
  options.learning_rate = result.learning_rate;
  return result.status == ForecastStatus::unstable
             ? Frequencies{}
             : forecast_frequencies(net.network, data.sphere, data.target, samples, options);
}

nb::dict forecast_points(const Net& net, const Array& x, const Array& y,
                         const std::optional<Array>& test_x, const std::optional<Array>& test_y,
                         const nb::dict& given) {
  Keywords keywords(given);
  ForecastOptions options = forecast_options(net, keywords);
  options.test_x = view(test_x);
  options.test_y = view(test_y);
  bool verify = false;
  keywords.take("verify", verify);
  TrainOptions training{.tolerance = options.tolerance,
                        .at = options.at,
                        .loss = options.loss,
                        .momentum = options.momentum,
                        .precision = options.precision,
                        .test_x = options.test_x,
                        .test_y = options.test_y};
  if (verify) {
    keywords.take("steps", training.steps);
    if (!describes_training(options.kernel))
      throw std::invalid_argument("no network trains with this kernel, so it cannot be verified");
  }
  Frequencies frequencies;
  std::optional<Training> trained;
  Forecast result = Call(keywords)([&](const Execution& execution) {
    Forecast expected = forecast(net.network, view(x), view(y), options, execution);
    if (expected.limit == ForecastLimit::cancelled) return expected;
    const auto sphere = has_sphere_spectrum(net.network, options.kernel)
                            ? sphere_data_of(net.network, view(x), view(y))
                            : std::nullopt;
    if (sphere) frequencies = frequencies_of(net, *sphere, view(x).rows(), expected, options);
    training.learning_rate = expected.learning_rate;
    if (verify) trained = train(net.network, view(x), view(y), training, execution);
    return expected;
  });
  return forecast_fields(std::move(result), std::move(frequencies), trained);
}

// Calls a Python function from a matrix to a matrix.
Matrix call_on(const nb::callable& function, MatrixView input) {
  const nb::gil_scoped_acquire acquire;
  return Matrix(view(nb::cast<Array>(function(to_numpy(Matrix(input))))));
}

nb::dict forecast_sphere(const Net& net, Index dimension, const nb::callable& target,
                         const nb::dict& given) {
  Keywords keywords(given);
  const ForecastOptions options = forecast_options(net, keywords);
  SphereData data{{dimension}};
  Forecast result = Call(keywords)([&](const Execution& /*execution*/) {
    data.target = split_function([&](MatrixView x) { return call_on(target, x); }, dimension);
    return forecast(net.network, data.sphere, data.target, options);
  });
  return forecast_fields(result, frequencies_of(net, data, std::nullopt, result, options));
}

class CalledOperator final : public SymmetricOperator {
 public:
  CalledOperator(const nb::callable& multiply, Index size) : multiply_(multiply), size_(size) {}

  [[nodiscard]] Index size() const override { return size_; }

  void apply(MatrixView vectors, View<double> products) const override {
    const Matrix found = call_on(multiply_, vectors);
    if (found.rows() != vectors.rows() || found.cols() != size_)
      throw std::invalid_argument("the product has the wrong length");
    for (Index i = 0; i < found.rows(); ++i)
      std::ranges::copy(found.row(i), products.row(i).begin());
  }

 private:
  const nb::callable& multiply_;
  Index size_;
};

nb::dict forecast_operator(const nb::callable& multiply, Index size, const Array& y,
                           const std::optional<Array>& initial, const nb::dict& given) {
  Keywords keywords(given);
  ForecastOptions options = forecast_options({}, keywords);
  if (options.kernel.ridge != 0 || options.kernel.normalize || !options.snapshots.empty()) {
    throw std::invalid_argument("an operator takes no ridge, normalize or snapshots");
  }
  options.initial_outputs = view(initial);
  return forecast_fields(Call(keywords)([&](const Execution& execution) {
    return forecast(CalledOperator(multiply, size), view(y), options, execution);
  }));
}

nb::dict forecast_matrix(const Array& gram, const Array& y, const std::optional<Array>& initial,
                         const nb::dict& given) {
  Keywords keywords(given);
  ForecastOptions options = forecast_options({.kernel = KernelKind::precomputed}, keywords);
  options.initial_outputs = view(initial);
  return forecast_fields(Call(keywords)([&](const Execution& execution) {
    return forecast(*gram_operator({}, view(gram), options.kernel, Precision::float64, execution),
                    view(y), options, execution);
  }));
}

nb::dict predict_points(const Net& net, const Array& x, const Array& y, const Array& test_x,
                        const nb::dict& given) {
  Keywords keywords(given);
  PredictOptions options{.loss = net.loss, .kernel = kernel_options(net, keywords)};
  keywords.take("steps", options.steps);
  keywords.take("learning_rate", options.learning_rate);
  keywords.take("loss", options.loss);
  keywords.take("momentum", options.momentum);
  keywords.take("accuracy", options.accuracy);
  keywords.take("variance", options.variance);
  keywords.take("dense_limit", options.dense_limit);
  Prediction result = Call(keywords)([&](const Execution& execution) {
    return predict(net.network, view(x), view(y), view(test_x), options, execution);
  });
  return dictionary(
      {{"predictions", to_numpy(std::move(result.outputs))},
       {"variances", options.variance ? to_numpy(std::move(result.variances)) : nb::none()},
       {"rank", result.rank},
       {"products", result.products},
       {"error", result.error}});
}

nb::dict tune_networks(const std::vector<Net>& nets, const std::vector<std::string>& labels,
                       const Array& x, const Array& y, const Array& test_x, const Array& test_y,
                       const nb::dict& given) {
  Keywords keywords(given);
  ForecastOptions options = forecast_options(nets.at(0), keywords);
  options.test_x = view(test_x);
  options.test_y = view(test_y);
  const auto networks =
      nets | std::views::transform(&Net::network) | std::ranges::to<std::vector>();
  const auto ranked = Call(keywords)([&](const Execution& execution) {
    return tune(networks, view(x), view(y), options, execution);
  });
  nb::list candidates;
  std::vector<std::string> ranked_labels;
  for (const Candidate& candidate : ranked) {
    candidates.append(nb::make_tuple(candidate.network, forecast_fields(candidate.forecast)));
    ranked_labels.push_back(labels.at(candidate.network));
  }
  return dictionary(
      {{"candidates", candidates},
       {"_charts", lazy_charts([=] { return std::vector{tuning_chart(ranked, ranked_labels)}; })}});
}

// The coefficients a of the fit Σ a_i K(x_i, ·), and the ridge or the steps that were chosen.
nb::dict fit_points(const Net& net, const Array& x, const Array& y, bool early_stopping,
                    const nb::dict& given) {
  Keywords keywords(given);
  PredictOptions options{.loss = net.loss, .kernel = kernel_options(net, keywords)};
  keywords.take("steps", options.steps);
  const bool has_ridge = !keywords.find("ridge").is_none();
  Matrix coefficients = Call(keywords)([&](const Execution& execution) {
    if (early_stopping ? !options.steps : !has_ridge) {
      const Regularization chosen =
          choose_regularization(net.network, view(x), view(y), options.kernel, 4000, execution);
      if (early_stopping) options.steps = chosen.steps;
      if (!early_stopping) options.kernel.ridge = chosen.ridge;
    }
    return fit(net.network, view(x), view(y), options, execution);
  });
  return dictionary({{"coefficients", to_numpy(std::move(coefficients))},
                     {"ridge", options.kernel.ridge},
                     {"steps", options.steps}});
}

nb::dict predict_fitted(const Net& net, const Array& x, const Array& coefficients,
                        const Array& test_x, const nb::dict& given) {
  Keywords keywords(given);
  const KernelOptions options = kernel_options(net, keywords);
  return dictionary({{"predictions", to_numpy(Call(keywords)([&](const Execution& execution) {
                        return outputs_from(net.network, view(x), view(coefficients), view(test_x),
                                            options, execution);
                      }))}});
}

}  // namespace

nb::object snapshot_fields(std::vector<Snapshot> snapshots) {
  nb::dict fields;
  for (Snapshot& snapshot : snapshots)
    fields[nb::int_(snapshot.step)] = to_numpy(std::move(snapshot.outputs));
  return fields;
}

void bind_forecasts(nb::module_& module) {
  const auto any = nb::arg();
  const auto optional = nb::arg().none();
  module.def("forecast", forecast_points, any, any, any, optional, optional, any);
  module.def("forecast_sphere", forecast_sphere);
  module.def("forecast_operator", forecast_operator, any, any, any, optional, any);
  module.def("forecast_matrix", forecast_matrix, any, any, optional, any);
  module.def("predict", predict_points);
  module.def("tune", tune_networks);
  module.def("fit", fit_points);
  module.def("predict_fitted", predict_fitted);
}

}  // namespace tangentia::python
