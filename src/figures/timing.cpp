#include <algorithm>
#include <cmath>
#include <ranges>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "figures/lab.hpp"
#include "study/leaping_sweep.hpp"

// Basri et al.'s figures 6 to 8: steps against frequency. The settings follow their released code
// where it differs from the paper.

namespace tangentia {
namespace {

constexpr Index kHighest = 30;
constexpr Index kRepeats = 20;
constexpr double kAgreement = 0.25;
constexpr double kLeapError = 0.1;  // Of the steps, as promised below the edge of stability.
constexpr double kLeapGain = 20;    // Roughly, for the estimate of the time alone.

enum class Target { unit_norm, unit_amplitude, classes };

struct Protocol {
  Index samples;
  std::vector<Index> frequencies;
  Index repeats;
  /// If there are any, leaps stand in for training, and are checked against it at these.
  std::vector<Index> checked{};
};

struct Timing {
  Network network;
  Index dimension = 2;
  Index rotate = 0;
  Target target = Target::unit_norm;
  TrainOptions training;
  Index samples = 1001;
  Protocol standard;
  double paper_exponent = 0;
  double steps_at_8 = 0;  // Roughly, for the estimate of the time alone.
};

std::vector<Index> up_to(Index last, Index first = 1, Index stride = 1) {
  std::vector<Index> frequencies;
  for (Index k = first; k <= last; k += stride) frequencies.push_back(k);
  return frequencies;
}

// Only points with |cos kθ| > 2/3, about half of all, are kept.
Samples draw_classes(Index samples, Index k, std::uint64_t seed) {
  const Matrix x = sphere_points(2, 4 * samples + 100, seed);
  std::vector<Index> kept;
  Matrix y(samples, 2);
  for (Index i = 0; i < x.rows() && std::ssize(kept) < samples; ++i) {
    const double wave = zonal(2, k, x(i, 0));
    if (std::abs(wave) <= 2.0 / 3) continue;
    y(std::ssize(kept), wave > 0 ? 1 : 0) = 1;
    kept.push_back(i);
  }
  return {select_rows(x, kept), y};
}

Samples draw(const Timing& timing, Index samples, Index k, std::uint64_t seed) {
  if (timing.target == Target::classes) return draw_classes(samples, k, seed);
  Samples data{sphere_points(timing.dimension, samples, seed), Matrix(samples, 1)};
  for (Index i = 0; i < samples; ++i) {
    data.y(i, 0) = timing.dimension == 2
                       ? std::sin(static_cast<double>(k) * std::atan2(data.x(i, 1), data.x(i, 0)))
                       : zonal(timing.dimension, k, data.x(i, 0));
  }
  if (timing.target == Target::unit_norm) normalize(data.y.values());
  if (timing.rotate > 0) data.x = rotate_into(data.x, timing.rotate, seed);
  return data;
}

bool lacks_bias(const Timing& timing) {
  return timing.network.layers[0].bias.multiplier.value == 0;
}

Sweep run_sweep(const Lab& lab, const std::string& name, const Timing& timing,
                const Protocol& protocol, Start start) {
  const Network network = lab.prepared(timing.network, start);
  // The paper fits from k = 8 on. A run that stops short of k = 16 fits the upper half of its
  // range.
  SweepOptions options{protocol.frequencies, protocol.repeats,
                       std::min<Index>(8, protocol.frequencies.back() / 2), timing.training};
  if (lab.is_tiny()) options.training.steps = 300;
  options.forecast = start == Start::zero;
  const SweepData data = [&](Index k, std::uint64_t seed) {
    return draw(timing, protocol.samples, k, seed);
  };
  double steps = 0;
  for (const Index k : protocol.frequencies) {
    const bool hopeless = lacks_bias(timing) && k > 1 && k % 2 == 1;
    steps += std::min(
        hopeless ? HUGE_VAL
                 : timing.steps_at_8 * std::pow(static_cast<double>(k) / 8, timing.paper_exponent),
        static_cast<double>(options.training.steps));
  }
  // The arcs engine takes one core for a run, and the others take about as long on all.
  const int lanes =
      timing.dimension == 2 && network.depth() == 1 ? worker_count(lab.execution.threads) : 1;
  const bool leaps = !protocol.checked.empty();
  lab.estimate(network, data(2, 0), options.training,
               steps * static_cast<double>(protocol.repeats) / (leaps ? kLeapGain : lanes));
  return lab.sweep(name, network, data, options, leaps ? leaping_sweep : sweep);
}

void check_leaps(Lab& lab, const Timing& timing, const Protocol& protocol) {
  const Sweep leaped =
      run_sweep(lab, "paper", timing, {protocol.samples, protocol.checked, 1, protocol.checked},
                Start::random);
  const Sweep trained =
      run_sweep(lab, "check", timing, {protocol.samples, protocol.checked, 1}, Start::random);
  for (const auto& [by_leaps, by_steps] : std::views::zip(leaped.rows, trained.rows)) {
    const double ratio =
        by_leaps.trained_steps.value_or(NAN) / by_steps.trained_steps.value_or(NAN);
    lab.found(text("steps by leaps over trained steps, at k = ", by_steps.frequency), "not given",
              text(ratio), std::abs(ratio - 1) <= kLeapError);
  }
}

void compare_exponents(Lab& lab, const Timing& timing, const Sweep& sweep) {
  lab.figure.exponent = sweep.trained;
  lab.figure.paper_exponent = timing.paper_exponent;
  Chart chart = sweep_chart(sweep);
  chart.title = lab.figure.title;
  std::string ours = "too few runs converged";
  if (const std::optional<PowerLaw>& law = sweep.trained) {
    ours = law->margin ? text(law->exponent, " ± ", std::setprecision(2), *law->margin)
                       : text(law->exponent);
    chart.series.back().label = "ours: k^" + ours;
    // The paper's slope, through our highest frequency.
    Series paper = chart.series.back();
    for (std::size_t i = 0; i < paper.x.size(); ++i)
      paper.y[i] *= std::pow(paper.x[i] / paper.x.back(), timing.paper_exponent - law->exponent);
    chart.series.push_back(
        {text("paper: k^", timing.paper_exponent), Mark::line, kGrey, paper.x, paper.y});
  }
  lab.figure.charts.push_back(chart);
  lab.found(
      "steps grow as k to the power", text(timing.paper_exponent), ours,
      sweep.trained && std::abs(sweep.trained->exponent - timing.paper_exponent) <= kAgreement);
}

// What the paper lacks: absolute steps, with paired units at half its step, which is stable.
void add_forecast(Lab& lab, Timing timing, Protocol protocol) {
  timing.training.learning_rate = timing.training.learning_rate.value_or(0) / 2;
  timing.training.steps *= 2;
  protocol.repeats = lab.sized<Index>(1, 1, 5);
  std::erase_if(protocol.frequencies,
                [&](Index k) { return lacks_bias(timing) && k > 1 && k % 2 == 1; });
  if (!lab.is_full() && timing.dimension == 3)
    std::erase_if(protocol.frequencies, [](Index k) { return k > 16; });
  const Sweep sweep = run_sweep(lab, "stable", timing, protocol, Start::zero);
  Chart& chart = lab.figure.charts.emplace_back(sweep_chart(sweep));
  chart.title = "At a stable rate: forecast, no fitted constant";
  std::erase_if(chart.series, [](const Series& series) { return series.mark == Mark::dashes; });
  Vector ratios;
  for (const SweepRow& row : sweep.rows) {
    if (row.converged == row.runs && row.forecast_steps > 0)
      ratios.push_back(row.trained_steps.value_or(0) / row.forecast_steps.value_or(1));
  }
  if (ratios.empty()) return;
  lab.found("trained over forecast steps, at a stable rate", "not given",
            text(std::ranges::min(ratios), " to ", std::ranges::max(ratios)),
            std::ranges::none_of(sweep.rows, &SweepRow::parted));
}

void run(Lab& lab, const Timing& timing) {
  const Protocol protocol = lab.sized<Protocol>({60, {1, 2, 3, 4}, 1}, timing.standard,
                                                {timing.samples, up_to(kHighest), kRepeats});
  if (protocol.samples < timing.samples)
    lab.reduced(text(protocol.samples, " points for ", timing.samples));
  if (std::ssize(protocol.frequencies) < kHighest) {
    lab.reduced(text(protocol.frequencies.size(), " frequencies up to ",
                     protocol.frequencies.back(), " for all up to ", kHighest));
  }
  if (protocol.repeats < kRepeats)
    lab.reduced(text(protocol.repeats, " of ", kRepeats, " repeats"));
  if (!protocol.checked.empty()) lab.reduced("leaps stand in for training");

  const Sweep sweep = run_sweep(lab, "paper", timing, protocol, Start::random);
  compare_exponents(lab, timing, sweep);
  if (!protocol.checked.empty()) {
    lab.figure.charts.back().series.front().label = "by leaps";
    check_leaps(lab, timing, protocol);
  }
  if (lacks_bias(timing)) {
    Index runs = 0;
    Index converged = 0;
    for (const SweepRow& row : sweep.rows) {
      if (row.frequency == 1 || row.frequency % 2 == 0) continue;
      runs += row.runs;
      converged += row.converged;
    }
    lab.found("runs that learn an odd k from 3 on", "none", text(converged, " of ", runs),
              converged == 0);
  }
  if (timing.network.depth() == 1) add_forecast(lab, timing, protocol);
}

// With ‖y‖ = 1, the stop at ½‖r‖² = 0.05 is a residual of √0.1.
TrainOptions shallow(Index steps) {
  return {
      .learning_rate = 0.01, .steps = steps, .tolerance = std::sqrt(0.1), .loss = Loss::half_sse};
}

TrainOptions deep(double rate) {
  return {.learning_rate = rate, .steps = 100'000, .tolerance = std::sqrt(0.05), .loss = Loss::mse};
}

Network residual_network() { return standard_network({.depth = 10, .residual = true}); }

}  // namespace

void circle_without_bias(Lab& lab) {
  run(lab, {.network = two_layer_network({.bias = TwoLayerBias::none}),
            .training = shallow(1800),
            .standard = {1001, up_to(kHighest), kRepeats},
            .paper_exponent = 2.15,
            .steps_at_8 = 80});
}

void circle_with_bias(Lab& lab) {
  run(lab, {.network = two_layer_network({.weight_std = 2.5}),
            .training = shallow(50'000),
            .standard = {1001, up_to(kHighest), 12},
            .paper_exponent = 1.93,
            .steps_at_8 = 200});
}

void circle_deep(Lab& lab) {
  run(lab, {.network = standard_network(),
            .target = Target::unit_amplitude,
            .training = deep(0.05),
            .standard = {252, {2, 4, 6, 8, 11, 15, 20, 25, 30}, 3},
            .paper_exponent = 1.94,
            .steps_at_8 = 1700});
}

// In the plane, the paper's step is 25 times the stable limit, and every run diverges at once.
void circle_residual(Lab& lab) {
  run(lab, {.network = residual_network(),
            .rotate = 30,
            .target = Target::unit_amplitude,
            .training = deep(0.01),
            .standard = {501, {2, 4, 8, 11, 15, 21, 30}, 2},
            .paper_exponent = 2.11,
            .steps_at_8 = 3800});
}

void globe_without_bias(Lab& lab) {
  run(lab, {.network = two_layer_network({.width = 16'000, .bias = TwoLayerBias::none}),
            .dimension = 3,
            .training = shallow(40'000),
            .standard = {1001, {2, 3, 4, 6, 8, 10, 12, 14, 16, 20, 24, 30}, 3},
            .paper_exponent = 2.74,
            .steps_at_8 = 500});
}

void globe_with_bias(Lab& lab) {
  run(lab, {.network = two_layer_network({.width = 16'000}),
            .dimension = 3,
            .training = shallow(100'000),
            .standard = {1001, {2, 3, 4, 6, 8, 10, 12, 14, 16, 20, 24, 30}, 3},
            .paper_exponent = 2.87,
            .steps_at_8 = 900});
}

void globe_residual(Lab& lab) {
  run(lab, {.network = residual_network(),
            .dimension = 3,
            .target = Target::unit_amplitude,
            .training = deep(0.001),
            .samples = 5000,
            .standard = {2000, up_to(10, 2), 3, {5, 7}},
            .paper_exponent = 3.13,
            .steps_at_8 = 27'000});
}

void circle_classes(Lab& lab) {
  run(lab, {.network = residual_network(),
            .target = Target::classes,
            .training = {.learning_rate = 0.05,
                         .steps = 100'000,
                         .tolerance = 0,
                         .target_loss = 0.05,
                         .loss = Loss::cross_entropy},
            .standard = {192, {2, 4, 6, 8, 10, 13, 16, 20}, 2},
            .paper_exponent = 2.34,
            .steps_at_8 = 3000});
}

}  // namespace tangentia
