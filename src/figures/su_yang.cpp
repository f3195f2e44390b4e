#include <algorithm>
#include <numeric>

#include "backend/cpu/vectors.hpp"
#include "figures/lab.hpp"

// Su and Yang do not list their dimensions or ranges; these are ours.

namespace tangentia {
namespace {

constexpr Index kDimensions[] = {5, 10, 20};

// Draws `value` of λ_min(H) and n against n, with m = 2n, and returns each dimension's power law.
std::vector<PowerLaw> draw_smallest(Lab& lab, const std::string& axis,
                                    double (*value)(double, double)) {
  const std::vector<Index> sizes = lab.is_tiny()
                                       ? std::vector<Index>{20, 40, 80}
                                       : std::vector<Index>{100, 200, 400, 700, 1000, 1500, 2000};
  const Index repeats = lab.sized<Index>(2, 5, 5);
  Chart chart{lab.figure.title, {"n", true}, {axis, true}};
  std::vector<PowerLaw> laws;
  for (const Index dimension : kDimensions) {
    Series series{text("D = ", dimension), Mark::joined_points, static_cast<int>(laws.size())};
    for (const Index n : sizes) {
      Vector values;
      for (Index repeat = 0; repeat < repeats; ++repeat) {
        Network network = two_layer_network({.width = 2 * n, .bias = TwoLayerBias::none});
        network.seed = lab.options.seed + repeat;
        const Spectrum found = spectrum(network, sphere_points(dimension, n, network.seed),
                                        {.top = 1, .kernel = {KernelKind::finite}}, lab.execution);
        values.push_back(
            value(std::max(found.smallest.value_or(0), found.resolution), static_cast<double>(n)));
      }
      const double mean = centre(values);
      series.add(static_cast<double>(n), mean, norm(values) / std::sqrt(repeats * (repeats - 1)));
    }
    laws.push_back(fit_power_law(series.x, series.y).value());
    chart.series.push_back(series);
  }
  lab.figure.charts.push_back(chart);
  return laws;
}

std::string shown(const PowerLaw& law) {
  return text("n^", std::setprecision(2), law.exponent, " ± ", std::setprecision(1),
              law.margin.value_or(0));
}

}  // namespace

void smallest_eigenvalues(Lab& lab) {
  const auto laws = draw_smallest(lab, "smallest eigenvalue of H",
                                  [](double smallest, double /*n*/) { return smallest; });
  for (std::size_t i = 0; i < laws.size(); ++i) {
    lab.found(text("at D = ", kDimensions[i]), "tends to 0", shown(laws[i]),
              laws[i].exponent + laws[i].margin.value_or(0) < 0);
  }
}

void inverse_root_eigenvalues(Lab& lab) {
  const auto laws =
      draw_smallest(lab, "1 / √(smallest eigenvalue of nH)",
                    [](double smallest, double n) { return 1 / std::sqrt(n * smallest); });
  for (std::size_t i = 0; i < laws.size(); ++i) {
    lab.found(text("at D = ", kDimensions[i]), "does not tend to 0", shown(laws[i]),
              laws[i].exponent + laws[i].margin.value_or(0) >= 0);
  }
}

void plateaus(Lab& lab) {
  const Index n = lab.sized<Index>(100, 500, 500);
  const Network network = two_layer_network({.bias = TwoLayerBias::none});
  Chart chart = spectrum_chart(spectrum(network, sphere_points(10, n, lab.options.seed),
                                        {.top = n, .dense_limit = 0}, lab.execution));
  chart.x.log = true;
  chart.series[0].label = text("G/n, n = ", n);
  const Vector& measured = chart.series[0].y;
  Series limit{"operator", Mark::line, kTrainedColour};
  SphereSpectrum exact = sphere_spectrum(network, {10}, 6);
  std::ranges::sort(exact, std::greater{}, &SphereEigenvalue::value);
  for (Index first = 0, level = 0; first < n; ++level) {
    const double value = exact[level].value.to_double();
    const Index end = first + std::lround(exact[level].multiplicity.to_double());
    limit.add(static_cast<double>(first) + 0.5, value);
    limit.add(static_cast<double>(std::min(end, n)) + 0.5, value);
    if (4 * end <= n) {
      const double mean =
          std::reduce(&measured[first], &measured[end]) / static_cast<double>(end - first);
      lab.found(end > first + 1 ? text("the mean of eigenvalues ", first + 1, " to ", end)
                                : text("eigenvalue ", end),
                text("the operator's, ", value), text(mean), std::abs(mean / value - 1) < 0.15);
    }
    first = end;
  }
  chart.series.push_back(limit);
  lab.figure.charts.push_back(chart);
}

void gaussian_bias_spectra(Lab& lab) {
  Chart chart{lab.figure.title, {"frequency k", true}, {"eigenvalue", true}};
  for (const Index dimension : kDimensions) {
    const Series series =
        spectrum_chart(
            sphere_spectrum(two_layer_network({.bias = TwoLayerBias::gaussian}), {dimension}, 20))
            .series[0];
    const bool falls = std::ranges::adjacent_find(series.y, std::less_equal{}) == series.y.end();
    lab.found(text("at D = ", dimension), "decreasing",
              falls ? "strictly decreasing" : "not decreasing", falls);
    chart.series.push_back({text("D = ", dimension), Mark::joined_points,
                            static_cast<int>(chart.series.size()), series.x, series.y});
  }
  lab.figure.charts.push_back(chart);
}

void polynomial_targets(Lab& lab) {
  const Network network =
      lab.prepared(two_layer_network({.width = 2000, .bias = TwoLayerBias::gaussian}), Start::zero);
  Vector steps[2];
  for (const Index degree : {1, 2}) {
    Chart chart{degree == 1 ? "Linear targets; dashes are forecasts"
                            : "Quadratic targets; dashes are forecasts",
                {"step"},
                {"‖y − f‖ / ‖y‖", true}};
    double straightness = 1;
    for (int colour = 0; colour < std::ssize(kDimensions); ++colour) {
      Samples data{
          sphere_points(kDimensions[colour], lab.sized<Index>(50, 1000, 1000), network.seed)};
      data.y = random_polynomial(data.x, degree, network.seed);
      scale(data.y.values(), 1 / largest_size(data.y.values()));
      TrainOptions settings{.learning_rate = 1, .steps = lab.sized<Index>(200, 20'000, 20'000)};
      for (Index step = 0; step < settings.steps; step += 1 + step / 20)
        settings.at.push_back(step);
      const Training trained = lab.train(network, data, settings);
      settings.at.resize(trained.curve.size());
      const Forecast expected =
          forecast(network, data.x, data.y,
                   {.learning_rate = 1, .steps = trained.steps, .at = settings.at, .trust = false},
                   lab.execution);
      const Chart both = curve_chart(&expected, &trained);
      const Series& real = both.series[1];
      chart.series.push_back({"", Mark::dashes, colour, both.series[0].x, both.series[0].y});
      chart.series.push_back(
          {text("D = ", kDimensions[colour]), Mark::line, colour, real.x, real.y});
      steps[degree - 1].push_back(static_cast<double>(trained.steps));
      // At a linear rate, the logarithm falls as far in the last quarter as in the one before.
      const auto log_at = [&](double share) {
        const auto i = std::ranges::lower_bound(real.x, share * real.x.back()) - real.x.begin();
        return std::pair(real.x[i], std::log(real.y[i]));
      };
      const auto slope = [&](double from, double to) {
        return (log_at(to).second - log_at(from).second) / (log_at(to).first - log_at(from).first);
      };
      straightness = std::min(straightness, slope(0.75, 1) / slope(0.5, 0.75));
    }
    const Vector& own = steps[degree - 1];
    lab.found(text("degree ", degree, ": steps to 5% at D = 5, 10, 20"), "rise with D",
              text(std::setprecision(6), own[0], ", ", own[1], ", ", own[2]),
              own[0] < own[1] && own[1] < own[2]);
    lab.found(text("degree ", degree, ": the last quarter's rate over the third's"),
              "1, a linear rate", text(std::setprecision(2), straightness, " or more"),
              straightness > 0.7);
    lab.figure.charts.push_back(chart);
  }
  const bool slower = std::ranges::equal(steps[0], steps[1], std::less{});
  lab.found("quadratic targets are slower", "yes", slower ? "yes" : "no", slower);
}

}  // namespace tangentia
