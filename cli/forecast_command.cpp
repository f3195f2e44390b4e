#include <format>

#include "commands.hpp"
#include "forecast_answer.hpp"
#include "frequency_answer.hpp"
#include "samples.hpp"
#include "tangentia/verify.hpp"
#include "training.hpp"

namespace tangentia::cli {
namespace {

void declare_forecast(FlagList& list, Options& options) {
  add_forecast_flags(list, options, "1e6; for --verify, 20000");
  add_curve_flag(list, options.learning);
  add_trust_flag(list, options);
  Flags flags(list, "Forecast");
  flags.toggle("--verify", options.verify, "Also train the real network, and compare");
  flags.count("--max-frequency", options.max_frequency,
              "On a sphere, list every frequency up to N");
}

TextTable comparison_table(const Forecast& expected, const Training& trained, bool every_step) {
  TextTable table{{"step", "forecast", "trained"}};
  Curve curve = expected.curve;
  std::ranges::sort(curve, {}, &CurvePoint::step);
  for (const Reading& reading : trained.curve) {
    const auto found = std::ranges::equal_range(curve, reading.step, {}, &CurvePoint::step);
    const bool is_end = reading.step + reading.step / 4 >= trained.steps;
    if (!every_step && !is_decade(reading.step) && !is_end) continue;
    table.rows.push_back({io::with_commas(reading.step),
                          found.empty() ? "" : shown_residual(found[0]),
                          std::format("{:#.3g}", reading.fit.residual)});
  }
  return table;
}

std::vector<std::string> describe_agreement(const Agreement& agreement, const Forecast& expected,
                                            const Training& trained, const Network& network) {
  std::vector<std::string> lines;
  if (agreement.ratio) {
    lines.push_back(std::format("That is {:.3g} times the forecast's steps.", *agreement.ratio));
  }
  if (expected.status == ForecastStatus::unstable) {
    if (!agreement.follows) {
      lines.emplace_back(
          "It converged all the same, by leaving the linear regime: its kernel shrank.");
    }
  } else if (agreement.follows) {
    lines.emplace_back("The network follows the forecast.");
  } else {
    lines.push_back(std::format(
        "Training parts from the forecast{}: the network leaves the linear regime.",
        agreement.parted_at ? " by step " + io::with_commas(*agreement.parted_at) : ""));
    lines.append_range(
        describe_remedies(network, trained.last ? trained.last->distance : std::nullopt));
  }
  return lines;
}

void verify(const Problem& problem, const Forecast& expected, TrainOptions settings,
            const Terminal& terminal, Answer& answer) {
  settings.learning_rate = expected.learning_rate;
  const Training trained = train_aloud(problem, settings, terminal);
  const Agreement agreement = compare(expected, trained);
  std::vector<std::string> lines =
      describe_agreement(agreement, expected, trained, problem.network);
  lines.insert(lines.begin(), describe_outcome(trained, settings));
  answer.lines.insert_range(answer.lines.begin() + 1, lines);
  answer.tables.resize(std::max<std::size_t>(answer.tables.size(), 1));
  answer.tables[0] = comparison_table(expected, trained, !settings.at.empty());
  answer.charts.resize(std::max<std::size_t>(answer.charts.size(), 1));
  answer.charts[0] = curve_chart(&expected, &trained);
  add_function_chart(problem, trained.snapshots, answer);
  answer.notes.push_back(describe_method(trained, settings));
  answer.json.update({{"trained", training_json(trained)},
                      {"steps_ratio", or_null(agreement.ratio)},
                      {"follows", agreement.follows},
                      {"parted_at", or_null(agreement.parted_at)}});
  answer.cancelled = trained.stop == StopReason::cancelled;
}

Answer run_without_points(const Options& options) {
  refuse_point_flags(options, "needs a number of --samples");
  refuse_flags(options, {"--verify"}, "needs a number of --samples");
  const SphereFlags& flags = options.data.sphere;
  refuse_flags(options, {"--precision", "--max-products"}, "needs a number of --samples");
  check_curve_memory(options, 3);
  const DescribedNetwork described = make_network(options.network);
  const Network& network = described.network;
  const ForecastOptions settings = forecast_options(options);
  SphereData data{.sphere = {flags.dimension.value_or(2), 1, flags.rotate.value_or(0)}};
  data.target = split_function(target_function(flags, network.seed), data.sphere.dimension);
  const Forecast result = forecast(network, data.sphere, data.target, settings);
  Answer answer{.notes = {"Data: " + describe_samples(flags), network_note(described)}};
  describe_forecast(result, settings, options, answer);
  if (result.status != ForecastStatus::unstable) {
    describe_frequencies(network, data, std::nullopt, result, settings, options.max_frequency,
                         answer);
  }
  return answer;
}

Answer run_forecast(const Options& options) {
  if (options.data.sphere.samples == kInfinitelyMany) return run_without_points(options);
  ForecastOptions settings = forecast_options(options);
  TrainOptions training = options.verify ? train_options(options) : TrainOptions{};
  Answer answer;
  const Problem problem = load_problem(options, true, answer);
  check_curve_memory(options, 3 + (problem.test_y.rows() > 0 ? 6 : 0) + (options.verify ? 22 : 0));
  settings.test_x = problem.test_x;
  settings.test_y = problem.test_y;
  if (!options.verify)
    settings.snapshots = charted_steps(problem, options, std::min<Index>(settings.steps, 2000));
  const std::optional<SphereData> sphere = has_sphere_spectrum(problem.network, settings.kernel)
                                               ? sphere_data(problem, options.data, answer)
                                               : std::nullopt;
  if (!sphere)
    refuse_flags(options, {"--max-frequency"},
                 "needs points on a sphere, and an infinite-width kernel");
  settings.trust &= options.is_first_rank();
  const Terminal terminal(options);
  const Stopwatch stopwatch;
  const Forecast result =
      forecast(problem.network, problem.x, problem.y, settings, terminal.execution());
  const double seconds = stopwatch.seconds();

  if (!options.is_first_rank()) return answer;
  describe_forecast(result, settings, options, answer);
  answer.notes.push_back(std::format("Method: {} kernel, {} loss, accuracy {:g}; {} in {}, {}.",
                                     name_of(settings.kernel.kind), name_of(settings.loss),
                                     settings.accuracy, io::counted(result.products, "product"),
                                     name_of(result.precision), duration(seconds)));
  answer.json["seconds"] = seconds;
  add_function_chart(problem, result.snapshots, answer);
  if (sphere && result.status != ForecastStatus::unstable) {
    describe_frequencies(problem.network, *sphere, problem.x.rows(), result, settings,
                         options.max_frequency, answer);
  }
  training.snapshots =
      charted_steps(problem, options, result.steps_to_tolerance.value_or(training.steps));
  if (options.verify && !answer.cancelled) verify(problem, result, training, terminal, answer);
  return answer;
}

}  // namespace

Command forecast_command() {
  return {"forecast",
          "How will gradient descent go?",
          {"wine.csv --label quality", "images.gz --labels labels.gz --limit 8000 --depth 3",
           "x.npy --labels y.npy --net two-layer --learning-rate 0.1 --json",
           "--sphere 2 --target 'sin(4*theta)' --net two-layer --weight-std 30 --verify",
           "--sphere 3 --samples inf --target 'abs(x1) + zonal(5)'"},
          declare_forecast,
          run_forecast,
          true};
}

}  // namespace tangentia::cli
