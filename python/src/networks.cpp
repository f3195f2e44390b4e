#include <nanobind/stl/tuple.h>

#include "called_model.hpp"
#include "data.hpp"
#include "model/encoding.hpp"
#include "model/sized_layers.hpp"
#include "tangentia/columns.hpp"
#include "tangentia/model.hpp"
#include "tangentia/synthetic.hpp"

namespace tangentia::python {
namespace {

Net from_settings(const nb::dict& given, std::string_view purpose) {
  return make_net(given_from(workflow::network_table(), given), purpose == "sweep"    ? for_sweeps
                                                                : purpose == "bounds" ? for_bounds
                                                                                      : nullptr);
}

// The weights, the bias as a row or None, and whether each is trained.
using Linear = std::tuple<Array, std::optional<Array>, bool, bool>;

// The stds are those of the given values, for the infinite-width kernel and the default rate.
Parameters parameters_of(MatrixView values, bool trained) {
  double squares = 0;
  for (Index i = 0; i < values.rows(); ++i) {
    for (const double value : values.row(i)) squares += value * value;
  }
  return {.std = {std::sqrt(squares / static_cast<double>(values.rows() * values.cols()))},
          .trained = trained};
}

Net from_layers(const std::vector<Linear>& layers, std::string_view activation, double leak) {
  Net net{.loss = Loss::mse, .kernel = KernelKind::finite};
  Network& network = net.network;
  network.activation = parse_name(names(Activation{}), activation);
  network.leak = leak;
  network.start = Start::random;
  net.description = "given weights, " + std::string(activation) + ", sizes " +
                    std::to_string(view(std::get<0>(layers.at(0))).cols());
  for (const auto& [weights, bias, weights_trained, bias_trained] : layers) {
    const Index width = view(weights).rows();
    network.layers.push_back(
        {width, parameters_of(view(weights), weights_trained),
         bias ? parameters_of(view(bias), bias_trained) : Parameters{.multiplier = {0}}});
    network.weights.push_back(
        {Matrix(view(weights)),
         bias ? Vector(view(bias).data(), view(bias).data() + view(bias).cols()) : Vector(width)});
    net.description += ", " + std::to_string(width);
  }
  return net;
}

Net for_own_model(const std::string& description) {
  return {.network = {.start = Start::random},
          .description = description,
          .loss = Loss::mse,
          .kernel = KernelKind::finite};
}

// All that another library needs to compute the same function from the same weights.
nb::dict layout_of(const Net& net, const std::vector<Index>& shape, Index outputs) {
  const Index inputs = std::ranges::fold_left(shape, Index{1}, std::multiplies());
  const Network network = shaped_net(net, shape, inputs).value_or(net).network;
  Weights weights = initial_weights(network, inputs, outputs);
  nb::list layers;
  const auto part = [](nb::object values, const SizedParameters& own) {
    return nb::make_tuple(values, own.multiplier, own.trained);
  };
  for (auto&& [own, layer] :
       std::views::zip(weights, size_any_layers(network, encoded_size(network, inputs), outputs))) {
    layers.append(nb::make_tuple(part(to_numpy(std::move(own.weights)), layer.weights),
                                 part(to_numpy(std::move(own.bias)), layer.bias), layer.residual));
  }
  nb::dict layout;
  layout["layers"] = layers;
  layout["activation"] = name_of(network.activation);
  layout["leak"] = network.leak;
  layout["starts_at_zero"] = network.start == Start::zero;
  if (network.convolution) {
    const Convolution own = convolution_of(network, inputs);
    layout["convolution"] =
        nb::make_tuple(nb::make_tuple(own.height, own.width, own.channels),
                       nb::make_tuple(own.filter_height(), own.filter), is_pooled(network));
  }
  layout["frequencies"] =
      has_encoding(network) ? to_numpy(frequencies_of(network, inputs)) : nb::none();
  return layout;
}

}  // namespace

void bind_networks(nb::module_& module) {
  nb::class_<Net>(module, "Net").def_ro("description", &Net::description);
  module.def("from_settings", from_settings);
  module.def("from_layers", from_layers);
  module.def("for_own_model", for_own_model);
  module.def("layout", layout_of);
  nb::class_<CalledModel>(module, "CalledModel").def(nb::init<nb::object>());
  module.def("sphere_points", [](Index dimension, Index count, std::uint64_t seed) {
    return to_numpy(sphere_points(dimension, count, seed));
  });
  module.def(
      "density_points", [](Index dimension, Index count, std::uint64_t seed, nb::handle density) {
        return to_numpy(sphere_points(dimension, count, seed,
                                      [density](MatrixView x) { return call_on(density, x); }));
      });
  module.def("hold_out", [](Index count) {
    const Split split = hold_out(count, kDefaultHoldout, 0);
    return nb::make_tuple(split.training, split.test);
  });
  module.def("circle_grid", [](Index count) { return to_numpy(circle_grid(count)); });
  module.def("harmonics", [](const Array& x, Index max_frequency) {
    return to_numpy(harmonics(view(x), max_frequency));
  });
  module.def("numbers_rows", [](std::string_view name, const Array& x, Index col) {
    return numbers_rows(name, {}) &&
           numbers_rows(name, select_columns(view(x), {&col, 1}).values());
  });
  module.def("likely_classes",
             [](const Array& y) { return likely_classes(Matrix(view(y)).values()); });
  module.def("scale", [](const Array& training, const Array& points, std::string_view scaling) {
    Matrix scaled(view(points));
    Scaler(view(training), parse_name(names(Scaling{}), scaling)).apply(scaled.view());
    return to_numpy(std::move(scaled));
  });
}

}  // namespace tangentia::python
