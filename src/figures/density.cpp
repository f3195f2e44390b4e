#include <array>
#include <numbers>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "figures/lab.hpp"
#include "tangentia/forecast.hpp"

// The main figure of Basri, Galun, Geifman, Jacobs, Kasten and Kritchman (2020): a wave is learned
// at x in a time proportional to k² / p(x).

namespace tangentia {
namespace {

using std::numbers::pi;

// Each holds on a third of the circle, from the angle -π on.
constexpr std::array kDensities{1.0, 2.0, 4.0};
constexpr double kThird = 2 * pi / 3;
// The wave is measured on this middle share of each third.
constexpr double kMiddle = 0.6;
constexpr double kDensityAgreement = 0.15;

Matrix densities_at(MatrixView x) {
  return of_angles(x, [](double angle) {
    return kDensities[std::min(static_cast<int>((angle + pi) / kThird), 2)];
  });
}

// For each third, the residual's parts along the wave and across it.
std::vector<Matrix> wave_meters(MatrixView x, double frequency) {
  std::vector<Matrix> meters(kDensities.size(), Matrix(2, x.rows()));
  for (const auto [i, angle] : std::views::enumerate(positions_of(x))) {
    const double place = (angle + pi) / kThird;
    if (std::abs(place - std::floor(place) - 0.5) > kMiddle / 2) continue;
    meters[static_cast<int>(place)](0, i) = std::sin(frequency * angle);
    meters[static_cast<int>(place)](1, i) = std::cos(frequency * angle);
  }
  return meters;
}

}  // namespace

void uneven_density(Lab& lab) {
  const auto frequencies = lab.sized<Vector>({6}, {12, 18, 24}, {12, 18, 24, 30});
  const auto repeats = lab.sized<Index>(1, 3, 10);
  const auto points = lab.sized<Index>(100, 4000, 4000);
  Network network =
      lab.prepared(two_layer_network({.width = 16'000, .weight_std = 30}), Start::zero);
  lab.reduced("the sizes and the network are our own");
  Chart chart{lab.figure.title, {"local density", true}, {"steps", true}};
  Vector densities;
  Vector relative_steps;
  for (const auto [colour, k] : std::views::enumerate(frequencies)) {
    Vector logs(kDensities.size());
    for (Index repeat = 0; repeat < repeats; ++repeat) {
      network.seed = lab.options.seed + repeat;
      Samples data{sphere_points(2, points, network.seed, densities_at)};
      data.y = of_angles(data.x, [&](double angle) { return std::sin(k * angle); });
      const Forecast expected = forecast(network, data.x, data.y, {.trust = false}, lab.execution);
      const TrainOptions settings{
          .steps = lab.is_tiny() ? 300 : 4 * expected.steps_to_tolerance.value_or(0),
          .tolerance = 0,
          .components = wave_meters(data.x, k)};
      const Training trained = lab.train(network, data, settings);
      for (auto&& [sum, steps] : std::views::zip(logs, trained.component_steps))
        sum += std::log(steps.value_or(settings.steps)) / static_cast<double>(repeats);
    }
    Series& series =
        chart.series.emplace_back(text("k = ", k), Mark::joined_points, static_cast<int>(colour));
    for (const auto [density, value] : std::views::zip(kDensities, logs))
      series.add(density, std::exp(value));
    centre(logs);
    densities.append_range(kDensities);
    for (const double value : logs) relative_steps.push_back(std::exp(value));
  }
  const double first = chart.series[0].y[0];
  chart.series.push_back({"1 / density", Mark::dashes, kGrey, {1, 4}, {first, first / 4}});
  lab.figure.charts.push_back(chart);
  const PowerLaw law =
      lab.figure.exponent.emplace(fit_power_law(densities, relative_steps).value_or({}));
  lab.figure.paper_exponent = -1;
  lab.found("steps fall as the density to the power", "-1",
            text(law.exponent, " ± ", std::setprecision(2), law.margin.value_or(0)),
            std::abs(law.exponent + 1) <= kDensityAgreement);
}

}  // namespace tangentia
