#include "binding.hpp"
#include "tangentia/reproduce.hpp"

#include <nanobind/stl/pair.h>

namespace tangentia::python {
namespace {

nb::dict fit_columns(const std::vector<Reading>& curve,
                     const std::function<const Fit&(const Reading&)>& fit) {
  nb::dict fields =
      dictionary({{"step", column(curve, &Reading::step)},
                  {"residual", column(curve, [&](const Reading& r) { return fit(r).residual; })},
                  {"loss", column(curve, [&](const Reading& r) { return fit(r).loss; })}});
  if (!curve.empty() && fit(curve[0]).accuracy)
    fields["accuracy"] = column(curve, [&](const Reading& r) { return fit(r).accuracy; });
  return fields;
}

nb::dict train_points(const Net& net, const Array& x, const Array& y,
                      const std::optional<Array>& test_x, const std::optional<Array>& test_y,
                      const nb::dict& given) {
  Keywords keywords(given);
  TrainOptions options = train_options(net, keywords);
  options.test_x = view(test_x);
  options.test_y = view(test_y);
  bool monitor = false;
  std::vector<Index> frequencies;
  keywords.take("at", options.at);
  keywords.take("snapshots", options.snapshots);
  keywords.take("monitor", monitor);
  keywords.take("frequencies", frequencies);
  cover_steps(options, keywords);
  check_test_use(options.test_x, options.test_y, options.snapshots);
  options.monitors = {monitor, monitor, monitor, monitor};
  if (!frequencies.empty() && !lies_on_sphere(view(x)))
    throw std::invalid_argument("frequencies need points that lie on a sphere");
  return training_fields(Call(keywords)([&](const Execution& execution) {
                           options.components = frequency_meters(view(x), frequencies);
                           return train(net.network, view(x), view(y), options, execution);
                         }),
                         frequencies);
}

Samples samples_from(const nb::object& pair) {
  const auto [x, y] = nb::cast<std::pair<Array, Array>>(pair);
  return {Matrix(view(x)), Matrix(view(y))};
}

void add_law(nb::dict& fields, const std::string& prefix, const std::optional<PowerLaw>& law) {
  fields[(prefix + "exponent").c_str()] = law ? std::optional(law->exponent) : std::nullopt;
  fields[(prefix + "margin").c_str()] = law ? law->margin : std::nullopt;
}

nb::dict sweep_frequencies(const Net& net, const nb::callable& data, const nb::dict& given) {
  Keywords keywords(given);
  SweepOptions options{.training = train_options(net, keywords), .kernel = net.kernel};
  keywords.take("frequencies", options.frequencies);
  keywords.take("repeats", options.repeats);
  keywords.take("fit_from", options.fit_from);
  const SweepData draw = [&](Index frequency, std::uint64_t seed) {
    const nb::gil_scoped_acquire acquire;
    return samples_from(data(frequency, seed));
  };
  const Sweep result = Call(keywords)(
      [&](const Execution& execution) { return sweep(net.network, draw, options, execution); });
  const auto& rows = result.rows;
  nb::dict fields = dictionary(
      {{"frequencies", dictionary({{"k", column(rows, &SweepRow::frequency)},
                                   {"forecast_steps", column(rows, &SweepRow::forecast_steps)},
                                   {"trained_steps", column(rows, &SweepRow::trained_steps)},
                                   {"runs", column(rows, &SweepRow::runs)},
                                   {"converged", column(rows, &SweepRow::converged)},
                                   {"distance", column(rows, &SweepRow::distance)}})},
       {"_charts", lazy_charts([result] { return std::vector{sweep_chart(result)}; })}});
  add_law(fields, "forecast_", result.forecast);
  add_law(fields, "trained_", result.trained);
  return fields;
}

nb::dict reproduce_figure(const std::string& id, const nb::callable& images,
                          const nb::dict& given) {
  Keywords keywords(given);
  ReproduceOptions options;
  std::string size = "standard";
  keywords.take("size", size);
  keywords.take("seed", options.seed);
  using enum ExperimentSize;
  options.size = parse_name(
      Names<ExperimentSize>{{"tiny", tiny}, {"standard", standard}, {"full", full}}, size);
  options.images = [&](bool test) {
    const nb::gil_scoped_acquire acquire;
    return samples_from(images(test));
  };
  const Figure figure =
      Call(keywords)([&](const Execution& execution) { return reproduce(id, options, execution); });
  nb::list findings;
  for (const auto& [claim, paper, ours, holds] : figure.findings) {
    findings.append(
        dictionary({{"claim", claim}, {"paper", paper}, {"ours", ours}, {"holds", holds}}));
  }
  nb::dict fields = dictionary({{"id", figure.id},
                                {"title", figure.title},
                                {"reduction", figure.reduction},
                                {"findings", findings},
                                {"paper_exponent", figure.paper_exponent},
                                {"_charts", lazy_charts([figure] { return figure.charts; })}});
  add_law(fields, "", figure.exponent);
  return fields;
}

}  // namespace

TrainOptions train_options(const Net& net, Keywords& keywords) {
  TrainOptions options{.loss = net.loss, .kernel = net.kernel};
  keywords.take("target_loss", options.target_loss);
  if (options.target_loss > 0) options.tolerance = 0;
  keywords.take("learning_rate", options.learning_rate);
  keywords.take("steps", options.steps);
  keywords.take("tolerance", options.tolerance);
  keywords.take("loss", options.loss);
  keywords.take("optimizer", options.optimizer);
  keywords.take("momentum", options.momentum);
  keywords.take("batch_size", options.batch_size);
  keywords.take("precision", options.precision);
  keywords.take("engine", options.engine);
  return options;
}

void cover_steps(TrainOptions& options, Keywords& keywords) {
  const Index needed = steps_to_cover(options);
  if (needed > options.steps && !keywords.find("steps").is_none())
    throw std::invalid_argument("step " + std::to_string(needed) +
                                " lies beyond the budget of steps");
  options.steps = needed;
}

nb::dict training_fields(Training result, const std::vector<Index>& frequencies) {
  const std::vector<Reading>& curve = result.curve;
  nb::dict columns = fit_columns(curve, &Reading::fit);
  for (const auto& [name, member] : {std::pair("distance", &Reading::distance),
                                     {"flips", &Reading::flips},
                                     {"dead_units", &Reading::dead_units},
                                     {"drift", &Reading::drift}}) {
    if (!curve.empty() && curve[0].*member) columns[name] = column(curve, member);
  }
  nb::dict steps;
  for (std::size_t i = 0; i < result.component_steps.size(); ++i) {
    steps[nb::int_(frequencies[i])] = result.component_steps[i];
    columns[("k=" + std::to_string(frequencies[i])).c_str()] =
        column(curve, [i](const Reading& r) { return r.components[i]; });
  }
  nb::list weights;
  for (LayerWeights& layer : result.weights)
    weights.append(
        nb::make_tuple(to_numpy(std::move(layer.weights)), to_numpy(std::move(layer.bias))));
  nb::dict fields = dictionary({{"stop_reason", result.stop},
                                {"steps", result.steps},
                                {"steps_to_tolerance", result.steps_to_tolerance},
                                {"learning_rate", result.learning_rate},
                                {"restarts", result.restarts},
                                {"curve", columns},
                                {"frequency_steps", steps},
                                {"weights", weights},
                                {"snapshots", snapshot_fields(std::move(result.snapshots))},
                                {"engine", result.engine},
                                {"precision", result.precision},
                                {"seconds_per_step", result.seconds_per_step}});
  if (!curve.empty() && curve[0].test)
    fields["test_curve"] =
        fit_columns(curve, [](const Reading& r) -> const Fit& { return r.test.value(); });
  fields["_charts"] = lazy_charts([result = std::move(result), frequencies] {
    std::vector<Chart> charts = reading_charts(result, frequencies);
    charts.insert(charts.begin(), curve_chart(nullptr, &result));
    return charts;
  });
  return fields;
}

void bind_training(nb::module_& module) {
  const auto any = nb::arg();
  module.def("train", train_points, any, any, any, nb::arg().none(), nb::arg().none(), any);
  module.def("sweep", sweep_frequencies);
  module.def("reproduce", reproduce_figure);
  module.def("experiments", [] {
    nb::dict titles;
    for (const auto& [id, title] : experiments()) titles[id.c_str()] = title;
    return titles;
  });
}

}  // namespace tangentia::python
