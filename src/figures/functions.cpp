#include <algorithm>
#include <numbers>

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

// The frequency of the wave that fits the values best.
double best_wave(const Vector& angles, const Vector& values) {
  std::pair best{HUGE_VAL, 0.0};
  for (int hundredths = 10; hundredths <= 1200; ++hundredths) {
    const double frequency = hundredths / 100.0;
    Matrix waves(2, std::ssize(angles));
    for (Index i = 0; i < waves.cols(); ++i) {
      waves(0, i) = std::cos(frequency * angles[i]);
      waves(1, i) = std::sin(frequency * angles[i]);
    }
    Vector rest = values;
    best = std::min(best, {orthogonalize(independent_rows(waves.view()), rest), frequency});
  }
  return best.second;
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

void gap_filling(Lab& lab) {
  const double edge = 5 * pi / 12;
  const Arc arcs[] = {{-pi, -edge}, {edge, pi}};
  const auto wave = [](double angle) { return std::sin(6 * angle); };
  const Samples data{arc_grid(arcs, 32), of_angles(arc_grid(arcs, 32), wave)};
  const Matrix probes = circle_grid(720);
  const Index steps = lab.sized<Index>(100, 300'000, 300'000);
  const Network network =
      lab.prepared(standard_network({.depth = 1, .width = 4000, .bias_std = 0}), Start::random);
  const TrainOptions settings{.learning_rate = 1e-4,
                              .steps = steps,
                              .tolerance = 0,
                              .loss = Loss::half_sse,
                              .test_x = probes,
                              .snapshots = {steps}};
  lab.estimate(network, data, settings, static_cast<double>(steps));
  const Training result = lab.train(network, data, settings);
  Chart chart =
      function_chart(positions_of(data.x), data.y, positions_of(probes), result.snapshots, "angle");
  chart.title = "sin 6θ, learned from points outside a gap";

  const Series& learned = chart.series.at(1);
  Vector angles;
  Vector values;
  double off_chord = 0;
  for (std::size_t i = 0; i < learned.x.size(); ++i) {
    if (std::abs(learned.x[i]) > edge) continue;
    angles.push_back(learned.x[i]);
    values.push_back(learned.y[i]);
    off_chord = std::max(off_chord, std::abs(learned.y[i] - learned.x[i] / edge * wave(edge)));
  }
  const double frequency = best_wave(angles, values);
  lab.found("the frequency that fills the gap", "low: at most the target's 6", text(frequency),
            std::lround(frequency) <= 6);
  lab.found("its distance from a straight line", "large", text(off_chord), off_chord > 0.1);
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
