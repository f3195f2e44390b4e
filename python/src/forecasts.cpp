

#include <limits>
#include <ranges>

#include "binding.hpp"
#include "tangentia/columns.hpp"
#include "tangentia/estimator.hpp"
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
  check_test_use(options.test_x, options.test_y, options.snapshots);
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
    training.steps = steps_to_cover(training);
    keywords.take("steps", training.steps);
    if (!describes_training(options.kernel))
      throw std::invalid_argument("no network trains with this kernel, so it cannot be verified");
  }
  Frequencies frequencies;
  std::optional<Training> trained;
  Forecast result = Call(keywords)(
      [&](const Execution& execution) {
        Forecast expected = forecast(net.network, view(x), view(y), options, execution);
        if (expected.limit == ForecastLimit::cancelled) return expected;
        const auto sphere = has_sphere_spectrum(net.network, options.kernel)
                                ? sphere_data_of(net.network, view(x), view(y))
                                : std::nullopt;
        if (sphere) frequencies = frequencies_of(net, *sphere, view(x).rows(), expected, options);
        training.learning_rate = expected.learning_rate;
        if (verify) trained = train(net.network, view(x), view(y), training, execution);
        return expected;
      },
      [&](Forecast&& partial, nb::handle exception) {
        exception.attr("forecast") = forecast_fields(std::move(partial), frequencies, trained);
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
  keywords.refuse({"snapshots", "precision", "max_products", "trust"}, "needs points");
  SphereData data{{dimension}};
  Forecast result = Call(keywords)([&](const Execution& /*execution*/) {
    data.target = split_function([&](MatrixView x) { return call_on(target, x); }, dimension);
    return forecast(net.network, data.sphere, data.target, options);
  });
  return forecast_fields(result, frequencies_of(net, data, std::nullopt, result, options));
}

class CalledOperator final : public SymmetricOperator {
 public:
  CalledOperator(const nb::callable& multiply, Index size, bool float32)
      : multiply_(multiply), size_(size), float32_(float32) {}
  [[nodiscard]] Index size() const override { return size_; }
  [[nodiscard]] double rounding_error() const override {
    return float32_ ? std::numeric_limits<float>::epsilon() * stretch_ : 0;
  }
  [[nodiscard]] bool has_independent_errors() const override { return float32_; }

  void apply(MatrixView vectors, View<double> products) const override {
    const Matrix found = call_on(multiply_, vectors);
    if (found.rows() != vectors.rows() || found.cols() != size_)
      throw std::invalid_argument("the product has the wrong length");
    float32_ = float32_ || came_from_float32(found);
    for (Index i = 0; i < found.rows(); ++i) {
      std::ranges::copy(found.row(i), products.row(i).begin());
      stretch_ = std::max(stretch_, norm(found.row(i)) / norm(vectors.row(i)));
    }
  }

 private:
  const nb::callable& multiply_;
  Index size_;
  // The products show both, as they come.
  mutable bool float32_;
  mutable double stretch_ = 0;
};

ForecastOptions operator_options(Keywords& keywords, const std::optional<Array>& initial) {
  keywords.refuse({"kernel", "normalize", "snapshots", "trust"},
                  "is not for an operator; forecast() takes a matrix with kernel='precomputed'");
  ForecastOptions options = forecast_options({.kernel = KernelKind::precomputed}, keywords);
  options.initial_outputs = view(initial);
  return options;
}

nb::dict forecast_operator(const nb::callable& multiply, Index size, bool float32, const Array& y,
                           const std::optional<Array>& initial, const nb::dict& given) {
  Keywords keywords(given);
  const ForecastOptions options = operator_options(keywords, initial);
  if (options.kernel.ridge != 0 || options.precision)
    throw std::invalid_argument(
        "ridge and precision are for a matrix, not for a function or operator");
  return forecast_fields(Call(keywords)([&](const Execution& execution) {
    return forecast(CalledOperator(multiply, size, float32), view(y), options, execution);
  }));
}

nb::dict forecast_matrix(const Array& gram, const Array& y, const std::optional<Array>& initial,
                         const nb::dict& given) {
  Keywords keywords(given);
  const ForecastOptions options = operator_options(keywords, initial);
  if (options.precision == Precision::float32)
    throw std::invalid_argument(
        "a given matrix is stored in float64, so precision cannot be float32");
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
  if (options.steps) {
    keywords.refuse({"dense_limit"}, "is for convergence; leave out the steps");
  } else if (options.learning_rate || options.momentum != 0 ||
             options.loss == Loss::cross_entropy) {
    throw std::invalid_argument(
        "the prediction at convergence takes no learning_rate or momentum, and a squared loss; "
        "give steps too");
  }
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
  keywords.refuse({"tolerance"}, "plays no part in the ranking, which is by the test residual");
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

nb::dict fit_points(const Net& net, const Array& x, const Array& y,
                    const std::optional<Array>& weights, const nb::dict& given) {
  Keywords keywords(given);
  EstimatorOptions options{.kernel = kernel_options(net, keywords)};
  keywords.take("ridge", options.ridge);
  keywords.take("steps", options.steps);
  keywords.take("early_stopping", options.early_stopping);
  keywords.take("fit_intercept", options.intercept);
  const Matrix counts(view(weights));
  options.weights = counts.values();
  Estimate result = Call(keywords)([&](const Execution& execution) {
    return estimate(net.network, view(x), view(y), options, execution);
  });
  return dictionary({{"coefficients", to_numpy(std::move(result.coefficients))},
                     {"intercept", to_numpy(std::move(result.intercept))},
                     {"ridge", result.ridge},
                     {"steps", result.steps}});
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
  module.def("forecast_operator", forecast_operator, any, any, any, any, optional, any);
  module.def("forecast_matrix", forecast_matrix, any, any, optional, any);
  module.def("predict", predict_points);
  module.def("tune", tune_networks);
  module.def("fit", fit_points, any, any, any, optional, any);
  module.def("predict_fitted", predict_fitted);
}

}  // namespace tangentia::python
