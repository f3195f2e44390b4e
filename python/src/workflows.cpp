#include <nanobind/stl/pair.h>

#include <map>

#include "data.hpp"
#include "terms.hpp"

namespace tangentia::python {
namespace {

using workflow::Request;

const workflow::Interface& interface_of(std::string_view name) {
  static const auto interfaces = [] {
    std::map<std::string_view, workflow::Interface> all{
        {"forecast", workflow::forecast_interface()},
        {"real", workflow::real_interface()},
        {"predict", workflow::predict_interface()},
        {"tune", workflow::tune_interface()},
        {"candidate", workflow::candidate_interface()},
        {"learning_curve", workflow::learning_curve_interface()},
        {"train", workflow::train_interface()},
        {"sweep", workflow::sweep_interface()},
        {"spectrum", workflow::spectrum_interface()},
        {"sphere_spectrum", workflow::sphere_spectrum_interface()},
        {"bounds", workflow::bounds_interface()},
        {"balance", workflow::balance_interface()},
        {"kernel", workflow::kernel_interface()},
        {"reproduce", workflow::reproduce_interface()}};
    for (workflow::Interface& one : std::views::values(all))
      one.options = with_execution(one.options);
    all.emplace("network", workflow::network_table());
    return all;
  }();
  return interfaces.at(name);
}

using Work = std::function<Answer(const Request&)>;

nb::dict answer_for(const char* name, const Net& net, const workflow::Problem& problem,
                    const nb::dict& keywords, const Work& work) {
  return to_python(Call(interface_of(name).options, keywords)(
      net, problem, work, [name](Answer&& partial, nb::handle exception) {
        if (std::string_view(name) == "forecast")
          exception.attr(name) = to_python(std::move(partial));
      }));
}

nb::dict answer_about(const char* name, const Net& net, nb::handle points, const nb::dict& keywords,
                      const Work& work) {
  Data data(points);
  return answer_for(name, net, data.problem(), keywords, [&](const Request& request) {
    data.prepare(request.execution);
    return work(request);
  });
}

nb::dict tune_settings(const Net& net, nb::handle data, const nb::dict& listed,
                       const nb::dict& keywords) {
  workflow::Record candidates;
  for (const auto [name, given] : listed) {
    const auto key = nb::cast<std::string_view>(name);
    const bool is_label = key == workflow::kRivals && nb::len(nb::object(data.attr("losses"))) > 0;
    const auto* option = is_label ? nullptr : &option_named(workflow::tunable_table(), key);
    workflow::List values;
    for (const nb::handle value : given)
      values.push_back(is_label ? nb::cast<std::string>(value) : value_from(*option, value));
    candidates.set(key, std::move(values));
  }
  return answer_about("tune", net, data, keywords,
                      [&](const Request& request) { return run_tune(request, candidates); });
}

nb::dict balance_terms(const Net& net, nb::handle list, const nb::dict& keywords) {
  const std::vector<Term> terms = terms_from(list);
  return answer_for("balance", net, {}, keywords,
                    [&](const Request& request) { return run_balance(request, terms); });
}

workflow::Problem with_target(nb::handle target) {
  workflow::Problem problem;
  problem.target = [target](MatrixView x) { return call_on(target, x); };
  return problem;
}

std::string describe_sphere(Index dimension) {
  return std::format("infinitely many random points on the sphere in R^{}.", dimension);
}

nb::dict forecast_sphere(const Net& net, Index dimension, nb::handle target,
                         const nb::dict& keywords) {
  return answer_for("forecast", net, with_target(target), keywords, [&](const Request& request) {
    return run_sphere_forecast(request, {dimension}, describe_sphere(dimension));
  });
}

nb::dict learning_curve_sphere(const Net& net, Index dimension, nb::handle target, double noise,
                               const nb::dict& keywords) {
  return answer_for(
      "learning_curve", net, with_target(target), keywords, [&](const Request& request) {
        return run_sphere_learning_curve(request, {dimension}, noise, describe_sphere(dimension));
      });
}

nb::dict spectrum_sphere(const Net& net, Index dimension, nb::handle function,
                         const nb::dict& keywords) {
  workflow::Formula formula{.text = "your function"};
  if (!function.is_none()) {
    formula.of_cosine = [function](double t) {
      const nb::gil_scoped_acquire acquire;
      return nb::cast<double>(function(t));
    };
  }
  return answer_for("sphere_spectrum", net, {}, keywords, [&](const Request& request) {
    return run_sphere_spectrum(request, {dimension}, formula);
  });
}

template <class... Arguments>
Samples samples_from(nb::handle function, Arguments... arguments) {
  const nb::gil_scoped_acquire acquire;
  const auto [x, y] = nb::cast<std::pair<Array, Array>>(function(arguments...));
  return {Matrix(view(x)), Matrix(view(y))};
}

nb::dict sweep_frequencies(const Net& net, nb::handle data, const nb::dict& keywords) {
  const SweepData draw = [data](Index k, std::uint64_t seed) {
    return samples_from(data, k, seed);
  };
  return answer_for("sweep", net, {}, keywords, [&](const Request& request) {
    return run_sweep(request, draw, "from your function.");
  });
}

nb::dict reproduce_figure(const std::string& id, nb::handle images, const nb::dict& keywords) {
  return answer_for("reproduce", {}, {}, keywords, [&](const Request& request) {
    return run_reproduce(request, id,
                         {.images = [images](bool test) { return samples_from(images, test); }});
  });
}

// For each, its name, the kind of its value, its choices and its help.
nb::list describe_options(std::string_view name) {
  constexpr const char* kKinds[] = {"real",   "real",   "count",  "count",   "counts", "counts",
                                    "switch", "switch", "choice", "choices", "reals"};
  nb::list list;
  for (const workflow::Option& option : interface_of(name).options) {
    if (option.heading.empty()) continue;
    list.append(nb::make_tuple(option.name, kKinds[std::to_underlying(option.type)], option.words,
                               as_keywords(option.help)));
  }
  return list;
}

nb::list describe_fields(std::string_view name) {
  nb::list list;
  for (const workflow::FieldInfo& field : interface_of(name).fields) {
    list.append(nb::make_tuple(field.name, field.type, field.help,
                               field.shown != workflow::Shown::as_json,
                               field.shown != workflow::Shown::as_array));
  }
  return list;
}

}  // namespace

void bind_workflows(nb::module_& module) {
  const std::pair<const char*, Work> on_data[] = {
      {"forecast", workflow::run_forecast},
      {"predict", workflow::run_predict},
      {"learning_curve", workflow::run_learning_curve},
      {"train", workflow::run_train},
      {"spectrum", workflow::run_spectrum},
      {"bounds", [](const Request& request) { return run_bounds(request); }}};
  for (const auto& [name, work] : on_data) {
    module.def(name, [name, work](const Net& net, nb::handle data, const nb::dict& keywords) {
      return answer_about(name, net, data, keywords, work);
    });
  }
  module.def("kernel", [](const Net& net, nb::handle data, const nb::dict& keywords) {
    return to_numpy(Call(interface_of("kernel").options, keywords)(net, Data(data).problem(),
                                                                   workflow::kernel_matrix));
  });
  module.def("balance", balance_terms);
  module.def("tune", tune_settings);
  module.def("forecast_sphere", forecast_sphere);
  module.def("learning_curve_sphere", learning_curve_sphere);
  module.def("sphere_spectrum", spectrum_sphere, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("sweep", sweep_frequencies);
  module.def("reproduce", reproduce_figure);
  module.def("options", describe_options);
  module.def("fields", describe_fields);
  module.def("experiments", [] {
    nb::dict titles;
    for (const auto& [id, title] : experiments()) titles[id.c_str()] = title;
    return titles;
  });
}

}  // namespace tangentia::python
