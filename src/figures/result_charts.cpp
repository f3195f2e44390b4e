#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "tangentia/chart.hpp"

namespace tangentia {
namespace {

constexpr int kRealColour = 6;
const Axis kStepAxis{"step", true};

template <class Value>
void add_readings(Chart& chart, Series series, const Training& training, const Value& value) {
  for (const Reading& reading : training.curve) {
    if (const std::optional<double> y = value(reading))
      series.add(static_cast<double>(reading.step), *y);
  }
  if (!series.x.empty()) chart.series.push_back(std::move(series));
}

// Solid while the real network follows it, and dashed from there on.
void add_trusted(Chart& chart, Series series, const Forecast& forecast) {
  const double last = forecast.trust ? static_cast<double>(forecast.trust->steps) : HUGE_VAL;
  Series beyond{"", Mark::dashes, series.colour};
  const auto end = std::ranges::upper_bound(series.x, last) - series.x.begin();
  for (Index i = std::max<Index>(end - 1, 0);
       end < std::ssize(series.x) && i < std::ssize(series.x); ++i)
    beyond.add(series.x[i], series.y[i]);
  if (end > 1) {
    for (Vector* values : {&series.x, &series.y, &series.low, &series.high})
      values->resize(std::min(std::ssize(*values), end));
    chart.series.push_back(series);
  } else {
    beyond.label = series.label;
  }
  if (!beyond.x.empty()) chart.series.push_back(beyond);
}

Series test_series(const std::string& label, int colour, const auto& forecast) {
  Series series{label, Mark::line, colour};
  for (const TestPoint& point : forecast.test_curve)
    series.add(static_cast<double>(point.step), point.residual);
  return series;
}

void mark_trust(Chart& chart, const Forecast& forecast) {
  if (forecast.trust && forecast.trust->limit != TrustLimit::none) {
    chart.markers.push_back({text("trusted to step ", forecast.trust->steps),
                             std::max(static_cast<double>(forecast.trust->steps), 1.0)});
  }
}

void add_real_curves(Chart& chart, const RealForecast& real) {
  Series series{"your network", Mark::line, kRealColour};
  for (const CurvePoint& point : real.curve)
    series.add(static_cast<double>(point.step), point.residual, point.error);
  if (!real.curve.empty()) chart.series.push_back(series);
  if (!real.test_curve.empty()) chart.series.push_back(test_series("your network, test", 3, real));
  if (real.steps_to_tolerance && real.interval.upper && real.tolerance > 0) {
    Series interval{"steps to the tolerance", Mark::joined_points, kRealColour};
    for (const Index step : {real.interval.lower, *real.steps_to_tolerance, *real.interval.upper})
      interval.add(static_cast<double>(step), real.tolerance);
    chart.series.push_back(interval);
  }
  if (std::ranges::any_of(series.y, [](double residual) { return residual > 10; }))
    chart.y = {chart.y.label, true};
}

Series ordered(Series series, const Vector& positions, MatrixView values) {
  std::vector<Index> order(positions.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](Index i) { return positions[i]; });
  for (const Index i : order) series.add(positions[i], values(i, 0));
  return series;
}

// Of the loss or of the accuracy, which `member` takes from a point of either kind.
Chart score_chart(Chart chart, const Forecast& forecast, const auto& member) {
  const auto add = [&](const std::string& label, int colour, const auto& points) {
    Series series{label, Mark::line, colour};
    for (const auto& point : points) {
      if (point.loss) series.add(static_cast<double>(point.step), member(point).value_or(0));
    }
    if (!series.x.empty()) chart.series.push_back(series);
  };
  add("kernel", kForecastColour, forecast.curve);
  add("kernel, test", 2, forecast.test_curve);
  if (forecast.real) {
    add("your network", kRealColour, forecast.real->curve);
    add("your network, test", 3, forecast.real->test_curve);
  }
  return chart;
}

Chart batch_chart(const Forecast& forecast) {
  Series steps{"steps", Mark::joined_points, kForecastColour};
  Series epochs{"epochs", Mark::joined_points, 2};
  for (const BatchChoice& choice : forecast.batch_sizes) {
    steps.add(static_cast<double>(choice.size), static_cast<double>(choice.steps));
    epochs.add(static_cast<double>(choice.size), choice.epochs);
  }
  return {"The kernel's way to the tolerance, at each batch size's best rate",
          {"batch size", true},
          {"steps or epochs", true},
          {steps, epochs},
          {{"critical batch size", static_cast<double>(forecast.critical_batch_size.value_or(1))}}};
}

}  // namespace

std::vector<Chart> forecast_charts(const Forecast& forecast) {
  std::vector<Chart> charts{
      score_chart({"Cross-entropy", kStepAxis, {"loss", true}}, forecast,
                  [](const auto& point) { return point.loss; }),
      score_chart({"Accuracy", kStepAxis, {"share of points", false, 0, 1}}, forecast,
                  [](const auto& point) { return point.accuracy; })};
  std::erase_if(charts, [](const Chart& chart) { return chart.series.empty(); });
  charts.insert(charts.begin(), curve_chart(&forecast, nullptr));
  if (!forecast.batch_sizes.empty()) charts.push_back(batch_chart(forecast));
  if (forecast.path.empty() && forecast.status != ForecastStatus::none && charts.size() == 1)
    charts.push_back(energy_chart(forecast));
  return charts;
}

Chart curve_chart(const Forecast* forecast, const Training* training) {
  Chart chart{"Residual", kStepAxis, {"‖y − f‖ / ‖y‖", false, 0}};
  if (forecast != nullptr) {
    const std::string name = forecast->real ? "kernel" : "forecast";
    Series series{name, Mark::line, kForecastColour};
    for (const CurvePoint& point : forecast->curve)
      series.add(static_cast<double>(point.step), point.residual, point.error);
    if (forecast->status != ForecastStatus::none) add_trusted(chart, series, *forecast);
    if (!forecast->test_curve.empty())
      add_trusted(chart, test_series(name + ", test", 2, *forecast), *forecast);
    mark_trust(chart, *forecast);
    if (forecast->real) add_real_curves(chart, *forecast->real);
    if (const auto best = forecast->real ? forecast->real->best : forecast->best)
      chart.markers.push_back({"best stop", static_cast<double>(best->step)});
  }
  if (training != nullptr) {
    add_readings(chart, {"trained", Mark::joined_points, kTrainedColour}, *training,
                 [](const Reading& r) { return r.fit.residual; });
    add_readings(chart, {"trained, test", Mark::joined_points, 4}, *training, [](const Reading& r) {
      return r.test ? std::optional(r.test->residual) : std::nullopt;
    });
    if (training->peak_residual > 10) chart.y = {chart.y.label, true};
  }
  return chart;
}

Chart energy_chart(const Forecast& forecast) {
  Series series{"", Mark::bars, kForecastColour};
  for (const EnergyBand& band : forecast.energy)
    series.add(static_cast<double>(band.last_step), band.share);
  Chart chart{"The target's energy, by when it is learned",
              {"in the decade up to step", true},
              {"share", false, 0},
              {series}};
  mark_trust(chart, forecast);
  return chart;
}

std::vector<Chart> frequency_charts(std::span<const FrequencyForecast> frequencies,
                                    const std::optional<Trust>& trust) {
  Series shares{"", Mark::bars, kForecastColour};
  Series steps{"", Mark::points, kForecastColour};
  double covered = 0;
  for (const FrequencyForecast& row : frequencies) {
    if (covered > 0.999 && row.frequency > 16) break;
    covered += row.share;
    shares.add(static_cast<double>(row.frequency), row.share);
    if (row.steps && *row.steps < 1e300)
      steps.add(static_cast<double>(row.frequency), row.steps->to_double());
  }
  Chart times{"Forecast steps for each frequency", {"frequency k"}, {"steps", true}, {steps}};
  if (trust && trust->limit != TrustLimit::none && !steps.x.empty()) {
    const auto level = static_cast<double>(trust->steps);
    times.series.push_back({text("trusted to step ", trust->steps),
                            Mark::dashes,
                            kGrey,
                            {steps.x.front(), steps.x.back()},
                            {level, level}});
  }
  return {
      {"The target's energy, by frequency", {"frequency k"}, {"share of ‖y‖²", false, 0}, {shares}},
      times};
}

std::vector<Chart> reading_charts(const Training& training, std::span<const Index> frequencies) {
  Chart accuracy{"Accuracy", kStepAxis, {"share of points", false, 0, 1}};
  add_readings(accuracy, {"training", Mark::line, kTrainedColour}, training,
               [](const Reading& r) { return r.fit.accuracy; });
  add_readings(accuracy, {"test", Mark::dashes, 0}, training,
               [](const Reading& r) { return r.test ? r.test->accuracy : std::nullopt; });
  Chart monitors{"Distance from the initial network", kStepAxis, {"share", false, 0}};
  for (const auto& [label, member] : {std::pair("weights moved", &Reading::distance),
                                      {"signs flipped", &Reading::flips},
                                      {"dead units", &Reading::dead_units},
                                      {"kernel drift", &Reading::drift}}) {
    add_readings(monitors, {label, Mark::joined_points, static_cast<int>(monitors.series.size())},
                 training, std::mem_fn(member));
  }
  Chart components{"Residual by frequency", kStepAxis, {"size, relative to ‖y‖", false, 0}};
  for (int i = 0; i < std::ssize(frequencies); ++i) {
    add_readings(components, {text("k = ", frequencies[i]), Mark::joined_points, i}, training,
                 [i](const Reading& r) { return r.components.at(i); });
  }
  std::vector charts{accuracy, monitors, components};
  std::erase_if(charts, [](const Chart& chart) { return chart.series.empty(); });
  return charts;
}

Chart sweep_chart(const Sweep& sweep) {
  Series forecast{"forecast", Mark::line, kForecastColour};
  Series trained{"trained", Mark::points, kTrainedColour};
  Series partial{"some runs did not converge", Mark::points, kGrey};
  for (const SweepRow& row : sweep.rows) {
    const auto k = static_cast<double>(row.frequency);
    if (row.forecast_steps && row.converged > 0) forecast.add(k, *row.forecast_steps);
    if (row.trained_steps)
      (row.converged == row.runs ? trained : partial)
          .add(k, *row.trained_steps, row.trained_error.value_or(0));
  }
  Chart chart{"Steps against frequency",
              {"frequency k", true},
              {"steps", true},
              {forecast, trained, partial}};
  if (sweep.trained) {
    Series law{text("fit: k^", sweep.trained->exponent), Mark::dashes, kTrainedColour};
    for (const double k : {sweep.trained->first, trained.x.back()})
      law.add(k, sweep.trained->factor * std::pow(k, sweep.trained->exponent));
    chart.series.push_back(law);
  }
  std::erase_if(chart.series, [](const Series& series) { return series.x.empty(); });
  return chart;
}

Chart spectrum_chart(const Spectrum& spectrum) {
  Series series{"", Mark::points, kForecastColour};
  for (const double value : spectrum.leading.values)
    series.add(static_cast<double>(series.x.size() + 1), value);
  return {"Spectrum of G/n", {"rank", true}, {"eigenvalue", true}, {series}};
}

Chart spectrum_chart(const SphereSpectrum& spectrum) {
  const auto is_drawn = [](const SphereEigenvalue& e) { return e.is_resolved() && e.value > 0; };
  const bool tiny =
      std::ranges::any_of(spectrum, [&](const auto& e) { return is_drawn(e) && e.value < 1e-100; });
  const bool long_run = spectrum.size() > 101;
  Series series{"", long_run ? Mark::line : Mark::points, kForecastColour};
  for (std::size_t k = 0; k < spectrum.size(); ++k) {
    if (is_drawn(spectrum[k]))
      series.add(static_cast<double>(k),
                 tiny ? spectrum[k].value.log10() : spectrum[k].value.to_double());
  }
  Chart chart{"Spectrum on the sphere",
              {"frequency k", true},
              {tiny ? "log10 of the eigenvalue" : "eigenvalue", !tiny},
              {series}};
  // A logarithmic axis has no place for the constant.
  if (!series.x.empty() && series.x[0] == 0) {
    chart.series.push_back({"k = 0",
                            Mark::dashes,
                            kGrey,
                            {1, std::max(series.x.back(), 2.0)},
                            {series.y[0], series.y[0]}});
  }
  return chart;
}

Chart learning_curve_chart(const LearningCurve& curve) {
  Series series{"", Mark::line, kForecastColour};
  for (const SizePoint& point : curve.path) {
    series.add(static_cast<double>(point.points), point.residual);
    series.low.push_back(point.lower);
    series.high.push_back(point.upper);
  }
  Chart chart{"Test residual", {"training points", true}, {"‖y − f‖ / ‖y‖", true}, {series}};
  if (!series.x.empty()) {
    chart.y.min = std::max(std::ranges::min(series.low), std::ranges::min(series.y) / 10);
    chart.y.max = std::ranges::max(series.high);
    if (!(chart.y.min > 0.0 && chart.y.min < chart.y.max)) chart.y.min = chart.y.max = std::nullopt;
  }
  if (curve.measured > 0) chart.markers.push_back({"at hand", static_cast<double>(curve.measured)});
  if (curve.needed.points)
    chart.markers.push_back({"goal", static_cast<double>(*curve.needed.points)});
  return chart;
}

std::vector<Chart> balance_charts(const Balance& balance) {
  Chart curves{"Each term, balanced; dashed for the present weights",
               kStepAxis,
               {"root mean square residual", true}};
  Chart spectra{"Spectrum of each block", {"rank", true}, {"eigenvalue", true}};
  for (const auto [i, term] : std::views::enumerate(balance.terms)) {
    const int colour = static_cast<int>(i);
    const auto add = [&](Series series, const Weighting& weighting) {
      for (const CurvePoint& point : weighting.curves[i])
        series.add(static_cast<double>(point.step), point.residual);
      curves.series.push_back(std::move(series));
    };
    add({term.name, Mark::line, colour}, balance.balanced);
    add({"", Mark::dashes, colour}, balance.before);
    Series& values = spectra.series.emplace_back(term.name, Mark::joined_points, colour);
    for (const auto [rank, value] : std::views::enumerate(term.eigenvalues))
      values.add(static_cast<double>(rank + 1), value);
  }
  return {curves, spectra};
}

Chart tuning_chart(std::span<const Candidate> ranked, std::span<const std::string> labels) {
  Chart chart{"Test residual; dashed for the kernel", kStepAxis, {"‖y − f‖ / ‖y‖", true}};
  for (std::size_t i = 0; i < std::min(ranked.size(), kPalette.size()); ++i) {
    const Forecast& forecast = ranked[i].forecast;
    if (forecast.real && forecast.real->test_curve.empty() && !forecast.real->curve.empty()) {
      chart.title = "Residual";
      Series& series = chart.series.emplace_back(labels[i], Mark::line, static_cast<int>(i));
      for (const CurvePoint& point : forecast.real->curve)
        series.add(static_cast<double>(point.step), point.residual);
      continue;
    }
    const bool followed = forecast.real && !forecast.real->test_curve.empty();
    if (followed)
      chart.series.push_back(test_series(labels[i], static_cast<int>(i), *forecast.real));
    if (forecast.test_curve.empty()) continue;
    chart.series.push_back(test_series(followed ? "" : labels[i], static_cast<int>(i), forecast));
    chart.series.back().mark = Mark::dashes;
  }
  return chart;
}

Chart prediction_chart(MatrixView outputs, MatrixView y) {
  const Matrix predicted = sample_rows(outputs, 2000);
  const Matrix wanted = sample_rows(y, 2000);
  Series points{"", Mark::points, kForecastColour};
  for (Index i = 0; i < wanted.rows(); ++i) points.add(wanted(i, 0), predicted(i, 0));
  const auto [least, most] = std::ranges::minmax(points.x);
  return {"Predictions",
          {"target"},
          {"prediction"},
          {points, {"", Mark::dashes, kGrey, {least, most}, {least, most}}}};
}

Chart image_chart(const std::string& title, MatrixView pixels, Index rows) {
  Chart chart{.title = title, .photograph = true};
  const Matrix planes = transposed(pixels);
  for (Index c = 0; c < planes.rows(); ++c) {
    chart.image.push_back(
        matrix_chart(MatrixView(planes.row(c).data(), rows, pixels.rows() / rows)).image[0]);
  }
  return chart;
}

Chart bounds_chart(const Bounds& bounds) {
  Chart chart{"Guarantees and the forecast",
              kStepAxis,
              {"root mean square error", true, 1e-3 * bounds.initial_error},
              {{"forecast", Mark::line, kForecastColour},
               {"Theorem 3", Mark::dashes, 2},
               {"Theorem 4", Mark::dashes, kTrainedColour}}};
  for (const CurvePoint& point : bounds.forecast.curve) {
    const auto step = static_cast<double>(point.step);
    if (step > std::max(bounds.theorem_4.steps, 10.0)) break;
    const double decayed =
        std::pow(std::max(1 - bounds.forecast.learning_rate * bounds.theorem_4.rate, 0.0), step);
    chart.series[0].add(step, point.residual * bounds.initial_error);
    chart.series[1].add(step, decayed + bounds.theorem_3.floor);
    chart.series[2].add(step, decayed + bounds.theorem_4.floor);
  }
  return chart;
}

Chart matrix_chart(MatrixView matrix) {
  const Index side = ceil_div(std::max(matrix.rows(), matrix.cols()), 256);

  Matrix means(ceil_div(matrix.rows(), side), ceil_div(matrix.cols(), side));
  for (Index i = 0; i < matrix.rows(); ++i) {
    const Index rows = std::min(side, matrix.rows() - i / side * side);
    for (Index j = 0; j < means.cols(); ++j) {
      const auto part = matrix.row(i).subspan(j * side, std::min(side, matrix.cols() - j * side));
      means(i / side, j) +=
          std::reduce(part.begin(), part.end()) / static_cast<double>(rows * std::ssize(part));
    }
  }
  return {.title = "Kernel matrix", .image = {means}};
}

Vector positions_of(MatrixView x) {
  Vector positions;
  if (x.cols() > 2 || (x.cols() == 2 && !lies_on_sphere(x))) return positions;
  for (Index i = 0; i < x.rows(); ++i)
    positions.push_back(x.cols() == 1 ? x(i, 0) : std::atan2(x(i, 1), x(i, 0)));
  return positions;
}

Chart function_chart(const Vector& positions, MatrixView y, const Vector& probes,
                     std::span<const Snapshot> snapshots, const std::string& axis) {
  const Mark mark = positions.size() > 200 ? Mark::line : Mark::points;
  Chart chart{"The function during training",
              {axis},
              {"output"},
              {ordered({"target", mark, kGrey}, positions, y)}};
  for (int i = 0; i < std::ssize(snapshots); ++i) {
    chart.series.push_back(
        ordered({snapshots[i].step == kMaxSteps ? "converged" : text("step ", snapshots[i].step),
                 Mark::line, i},
                probes, snapshots[i].outputs));
  }
  return chart;
}

}  // namespace tangentia
