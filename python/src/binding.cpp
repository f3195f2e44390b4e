#include "binding.hpp"

namespace tangentia::python {
namespace {

// Taking the GIL can mean waiting for another thread, so it is done only this often.
constexpr std::chrono::milliseconds kPollInterval{50};

nb::dict axis_fields(const Axis& axis) {
  return dictionary(
      {{"label", axis.label}, {"log", axis.log}, {"min", axis.min}, {"max", axis.max}});
}

nb::dict chart_fields(const Chart& chart) {
  constexpr const char* kMarks[] = {"line", "dashes", "points", "joined_points", "bars"};
  nb::list series;
  for (const Series& one : chart.series) {
    Series drawn;
    for (std::size_t i = 0; i < one.x.size(); ++i) {
      if (!is_drawn(chart, one.x[i], one.y[i])) continue;
      drawn.add(one.x[i], one.y[i]);
      if (one.low.empty()) continue;
      drawn.low.push_back(one.low[i]);
      drawn.high.push_back(one.high[i]);
    }
    series.append(dictionary({{"label", one.label},
                              {"mark", kMarks[static_cast<int>(one.mark)]},
                              {"colour", kPalette[one.colour % kPalette.size()]},
                              {"x", to_numpy(drawn.x)},
                              {"y", to_numpy(drawn.y)},
                              {"low", to_numpy(drawn.low)},
                              {"high", to_numpy(drawn.high)}}));
  }
  nb::list markers;
  for (const Marker& marker : chart.markers) markers.append(nb::make_tuple(marker.label, marker.x));
  nb::list image;
  for (const Matrix& plane : chart.image) image.append(to_numpy(plane));
  return dictionary({{"title", chart.title},
                     {"x", axis_fields(chart.x)},
                     {"y", axis_fields(chart.y)},
                     {"series", series},
                     {"markers", markers},
                     {"image", image}});
}

}  // namespace

MatrixView view(const Array& array) {
  const auto rows = static_cast<Index>(array.shape(0));
  const auto cols = static_cast<Index>(array.shape(1));
  if (cols > 1 && array.stride(1) != 1)
    throw std::invalid_argument("an array's rows must be contiguous");
  return {array.data(), rows, cols, rows > 1 ? array.stride(0) : cols};
}

MatrixView view(const std::optional<Array>& array) { return array ? view(*array) : MatrixView(); }

nb::object to_numpy(Matrix matrix) {
  auto* owned = new Matrix(std::move(matrix));
  const nb::capsule owner(owned,
                          [](void* values) noexcept { delete static_cast<Matrix*>(values); });
  return nb::cast(nb::ndarray<nb::numpy, double>(
      owned->data(),
      {static_cast<std::size_t>(owned->rows()), static_cast<std::size_t>(owned->cols())}, owner));
}

nb::dict dictionary(std::initializer_list<Entry> entries) {
  nb::dict fields;
  for (const Entry& entry : entries) fields[entry.key] = entry.value;
  return fields;
}

nb::object Keywords::find(const char* name) {
  taken_.emplace_back(name);
  return plain(given_.get(name, nb::none()));
}

nb::object Keywords::plain(nb::handle value) {
  return nb::hasattr(value, "tolist") ? value.attr("tolist")() : nb::borrow(value);
}

void Keywords::refuse(std::initializer_list<const char*> names, std::string_view reason) {
  for (const char* name : names) {
    if (const nb::object value = find(name); !value.is_none() && !value.is(nb::bool_(false)))
      throw std::invalid_argument(name + (" " + std::string(reason)));
  }
}

void Keywords::finish() const {
  for (const auto [key, value] : given_) {
    const auto name = nb::cast<std::string_view>(key);
    if (std::ranges::find(taken_, name) == taken_.end())
      throw nb::type_error(("unexpected keyword '" + std::string(name) + "'").c_str());
  }
}

void Keywords::refuse_type(const char* name, nb::handle value) {
  throw nb::type_error((std::string(name) + " cannot be " + nb::repr(value).c_str()).c_str());
}

KernelOptions kernel_options(const Net& net, Keywords& keywords) {
  KernelOptions options{net.kernel};
  keywords.take("kernel", options.kind);
  if (options.kind == KernelKind::precomputed && net.chosen)
    throw std::invalid_argument("a precomputed kernel takes the place of net");
  keywords.take("normalize", options.normalize);
  keywords.take("ridge", options.ridge);
  return options;
}

void check_test_use(MatrixView test_x, MatrixView test_y, std::span<const Index> snapshots) {
  if (test_x.rows() > 0 && test_y.rows() == 0 && snapshots.empty())
    throw std::invalid_argument("test_x needs test_y, or snapshots to take on it");
}

Call::Call(Keywords& keywords) : progress_(keywords.find("progress")) {
  keywords.take("threads", execution_.threads);
  keywords.take("memory", execution_.memory);
  keywords.finish();
  execution_.progress = [this](const Progress& progress) { return poll(progress); };
}

bool Call::poll(const Progress& progress) {
  if (!error_ && std::chrono::steady_clock::now() - polled_ >= kPollInterval) {
    const nb::gil_scoped_acquire acquire;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!progress_.is_none()) progress_(progress.stage, progress.fraction);
    } catch (const nb::python_error& error) {
      error_.emplace(error);
    }
    polled_ = std::chrono::steady_clock::now();
  }
  return !error_;
}

nb::object lazy_charts(std::function<std::vector<Chart>()> make) {
  using Maker = std::function<std::vector<Chart>()>;
  return nb::capsule(new Maker(std::move(make)),
                     [](void* maker) noexcept { delete static_cast<Maker*>(maker); });
}

NB_MODULE(_core, module) {
  module.attr("version") = version();
  module.def("charts", [](const nb::capsule& maker) {
    nb::list charts;
    for (const Chart& chart : (*static_cast<std::function<std::vector<Chart>()>*>(maker.data()))())
      charts.append(chart_fields(chart));
    return charts;
  });
  bind_networks(module);
  bind_forecasts(module);
  bind_training(module);
  bind_spectra(module);
}

}  // namespace tangentia::python
