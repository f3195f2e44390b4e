#include <algorithm>
#include <numbers>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "figures/lab.hpp"
#include "tangentia/predict.hpp"

// Basri et al.'s figures 1b to 5 and 7d: what is learned, and the eigenfunctions behind it.

namespace tangentia {
namespace {

using std::numbers::pi;

double relative_distance(const Matrix& values, const Matrix& target) {
  Matrix difference = values;
  add_scaled(difference.values(), -1, target.values());
  return norm(difference) / norm(target);
}

// The share of the values' length that no combination of the rows fits.
double misfit(Matrix rows, Vector values) {
  const double whole = norm(values);
  return orthogonalize(independent_rows(rows.view()), values) / whole;
}

// The least misfit of a wave whose frequency is at most `highest`.
double wave_misfit(const Vector& angles, const Vector& values, double highest) {
  double least = HUGE_VAL;
  for (int hundredths = 10; hundredths <= 100 * highest; ++hundredths) {
    Matrix waves(2, std::ssize(angles));
    for (Index i = 0; i < waves.cols(); ++i) {
      waves(0, i) = std::cos(hundredths * angles[i] / 100);
      waves(1, i) = std::sin(hundredths * angles[i] / 100);
    }
    least = std::min(least, misfit(std::move(waves), values));
  }
  return least;
}

double line_misfit(const Vector& angles, const Vector& values) {
  Matrix line(2, std::ssize(angles));
  std::ranges::fill(line.row(0), 1);
  std::ranges::copy(angles, line.row(1).begin());
  return misfit(std::move(line), values);
}

// Of a function on the circle.
double share_above(Index frequency, const Matrix& x, const Matrix& values) {
  const Vector shares = split_samples(x, values).shares;
  return 1 - std::ranges::fold_left(shares | std::views::take(frequency + 1), 0.0, std::plus{});
}

// Draws eigenvectors one above the other, and returns their dominant frequencies.
std::string draw_eigenvectors(Lab& lab, const std::string& title, const Matrix& x,
                              const Eigenpairs& pairs, Index first, Index count) {
  Chart chart{title, {"angle", false, -pi, pi}, {"rank, with the eigenvector about it"}};
  std::string found;
  for (Index j = first; j < first + count; ++j) {
    Snapshot vector{0, Matrix::column(pairs.vectors.row(j))};
    const Vector shares = split_samples(x, vector.outputs).shares;
    const Index frequency = std::ranges::max_element(shares) - shares.begin();
    found += text(found.empty() ? "" : ", ", frequency);
    const double size = largest_size(vector.outputs.values());
    for (double& value : vector.outputs.values())
      value = static_cast<double>(j + 1) + 0.4 * value / size;
    Series series = function_chart({}, {}, positions_of(x), {&vector, 1}, "").series.back();
    chart.series.push_back({"", Mark::line, static_cast<int>(frequency), series.x, series.y});
  }
  lab.figure.charts.push_back(chart);
  return found;
}

// An odd number of points, so that aliasing keeps the null space in the order of its frequencies.
Eigenpairs circle_eigenpairs(const Lab& lab, const Matrix& x, TwoLayerBias bias) {
  return spectrum(two_layer_network({.bias = bias}), x, {.top = x.rows(), .dense_limit = 0},
                  lab.execution)
      .leading;
}

}  // namespace

// The paper only shows a picture. Our test has two parts, which each of five seeds must pass.
void gap_filling(Lab& lab) {
  constexpr Index kFrequency = 6;
  const double edge = 5 * pi / 12;
  const Arc arcs[] = {{-pi, -edge}, {edge, pi}};
  const auto wave = [](double angle) { return std::sin(kFrequency * angle); };
  const auto with_line = [&](double angle) {
    return std::abs(angle) > edge ? wave(angle) : angle / edge * wave(edge);
  };
  const Samples data{arc_grid(arcs, 32), of_angles(arc_grid(arcs, 32), wave)};
  const Matrix probes = circle_grid(720);
  const Vector all_angles = positions_of(probes);
  const Index steps = lab.sized<Index>(100, 300'000, 300'000);
  const Index seeds = lab.sized<Index>(1, 5, 5);
  Network network =
      lab.prepared(standard_network({.depth = 1, .width = 4000, .bias_std = 0}), Start::random);
  const TrainOptions settings{.learning_rate = 1e-4,
                              .steps = steps,
                              .tolerance = 0,
                              .loss = Loss::half_sse,
                              .test_x = probes,
                              .snapshots = {steps}};
  lab.estimate(network, data, settings, static_cast<double>(seeds * steps));
  Index waves = 0;
  double highest_share = 0;
  Training result;
  for (Index seed = 0; seed < seeds; ++seed) {
    ++network.seed;
    result = lab.train(network, data, settings);
    const Matrix& learned = result.snapshots.at(0).outputs;
    Vector angles;
    Vector values;
    for (const auto [angle, value] : std::views::zip(all_angles, learned.values())) {
      if (std::abs(angle) > edge) continue;
      angles.push_back(angle);
      values.push_back(value);
    }
    waves += wave_misfit(angles, values, kFrequency) < line_misfit(angles, values) / 2;
    highest_share = std::max(highest_share, share_above(kFrequency, probes, learned));
  }
  lab.found("seeds for which a wave of frequency up to 6 halves a line's misfit in the gap", "all",
            text(waves, " of ", seeds), waves == seeds);
  const double line_share = share_above(kFrequency, probes, of_angles(probes, with_line));
  lab.found("the largest share of the energy above frequency 6",
            text("below a straight line's ", line_share), text(highest_share),
            highest_share < line_share);
  Chart chart = function_chart(positions_of(data.x), data.y, all_angles, result.snapshots, "angle");
  chart.title = "sin 6θ, learned from points outside a gap";
  chart.series.push_back(
      {"straight line", Mark::dashes, kTrainedColour, {-edge, edge}, {wave(-edge), wave(edge)}});
  lab.figure.charts.push_back(chart);
}

void two_waves(Lab& lab) {
  Samples data{circle_grid(lab.sized<Index>(101, 1001, 1001))};
  data.y =
      of_angles(data.x, [](double angle) { return std::sin(4 * angle) + std::sin(14 * angle); });
  normalize(data.y.values());
  const Index frequencies[] = {4, 14};
  const Network network =
      lab.prepared(standard_network({.depth = 3, .bias_std = 0}), Start::random);
  const TrainOptions settings{.learning_rate = 0.001,
                              .steps = lab.sized<Index>(60, 100'000, 100'000),
                              .tolerance = 0.1,
                              .loss = Loss::half_sse,
                              .snapshots = {50, 500, kMaxSteps},
                              .components = frequency_meters(data.x, frequencies)};
  lab.estimate(network, data, settings, 22'000);
  const Training result = lab.train(network, data, settings);
  const Vector angles = positions_of(data.x);
  lab.figure.charts = {function_chart(angles, data.y, angles, result.snapshots, "angle"),
                       reading_charts(result, frequencies).at(0)};
  const auto shown = [](std::optional<Index> steps) {
    return steps ? text(*steps) : "not reached";
  };
  const std::optional<Index> low = result.component_steps[0];
  const std::optional<Index> high = result.component_steps[1];
  lab.found("k = 4 falls to 10% before k = 14, at steps", "about 50, and later",
            shown(low) + " and " + shown(high), low && 2 * *low < high.value_or(result.steps));
  lab.found("steps to 1% of the loss", "about 22000", shown(result.steps_to_tolerance),
            result.steps_to_tolerance > 11'000 && result.steps_to_tolerance < 44'000);
}

void odd_frequency(Lab& lab) {
  Network network = two_layer_network({.width = 2000, .bias = TwoLayerBias::none});
  network.paired = false;
  network.seed = lab.options.seed;
  freeze(network, 0);
  network.layers[1].weights.trained = true;
  const Matrix x = circle_grid(51);
  const Matrix probes = circle_grid(1020);
  for (const int k : {3, 4}) {
    const auto wave = [k](double angle) { return std::cos(k * angle); };
    const Matrix y = of_angles(x, wave);
    const auto fitted = [&](const Matrix& points) {
      return predict(network, x, y, points, {.kernel = {KernelKind::finite}}, lab.execution)
          .outputs;
    };
    const Snapshot between{0, fitted(probes)};
    Chart& chart = lab.figure.charts.emplace_back(
        function_chart(positions_of(x), y, positions_of(probes), {&between, 1}, "angle"));
    chart.title = text("Least squares on 51 points of cos ", k, "θ");
    chart.series.back().label = "network";
    const double at_points = relative_distance(fitted(x), y);
    const double error = relative_distance(between.outputs, of_angles(probes, wave));
    lab.found(text("cos ", k, "θ: the error at the points, and between them"),
              k == 3 ? "none, and large" : "none, and small",
              text(std::setprecision(2), at_points, " and ", error),
              at_points < 1e-6 && (k == 3 ? error > 0.5 : error < 0.1));
  }
}

void eigenvectors_without_bias(Lab& lab) {
  const Matrix x = circle_grid(lab.sized<Index>(101, 1001, 1001));
  const Eigenpairs pairs = circle_eigenpairs(lab, x, TwoLayerBias::none);
  const std::string leading = draw_eigenvectors(lab, "The 6 leading eigenvectors", x, pairs, 0, 6);
  const std::string last =
      draw_eigenvectors(lab, "The 3 last eigenvectors", x, pairs, x.rows() - 3, 3);
  lab.found("frequencies of the leading eigenvectors", "no odd k from 3 on", leading,
            leading == "1, 1, 0, 2, 2, 4");
  lab.found("frequencies of the last", "odd k from 3 on", last, last == "5, 3, 3");
}

void eigenvectors_with_bias(Lab& lab) {
  const Matrix x = circle_grid(lab.sized<Index>(101, 1001, 1001));
  const std::string leading =
      draw_eigenvectors(lab, "The 9 leading eigenvectors", x,
                        circle_eigenpairs(lab, x, TwoLayerBias::homogeneous), 0, 9);
  lab.found("frequencies of the leading eigenvectors", "all, in order", leading,
            leading == "0, 1, 1, 2, 2, 3, 3, 4, 4");
}

void decay_by_dimension(Lab& lab) {
  const std::pair<Index, double> printed[] = {{2, 2.998}, {4, 4.992}, {6, 6.981}, {100, 95.80}};
  Series ours{"ours", Mark::line, kForecastColour};
  Series paper{"paper", Mark::points, kTrainedColour};
  for (Index d = 2; d <= 100; d += 2) {
    const SphereSpectrum spectrum =
        sphere_spectrum(two_layer_network({.bias = TwoLayerBias::homogeneous}), {d + 1}, 1000);
    ours.add(static_cast<double>(d), decay_exponent(spectrum).value_or(0));
  }
  for (const auto& [d, exponent] : printed) {
    const double found = ours.y[d / 2 - 1];
    paper.add(static_cast<double>(d), exponent);
    lab.found(text("the exponent at d = ", d), text(std::setprecision(4), exponent),
              text(std::setprecision(5), found), std::abs(found - exponent) <= 0.01);
  }
  lab.figure.charts.push_back(
      {"Decay of the eigenvalues from k = 800 to 1000",
       {"d, for the sphere S^d"},
       {"exponent"},
       {ours, paper, {"the limit, d + 1", Mark::dashes, kGrey, {2, 100}, {3, 101}}}});
}

}  // namespace tangentia
