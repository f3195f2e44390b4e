#include "commands.hpp"
#include "forecast_answer.hpp"
#include "frequency_answer.hpp"
#include "network_flags.hpp"
#include "samples.hpp"
#include "tangentia/verify.hpp"
#include "training.hpp"

namespace tangentia::cli {
namespace {

void add_flags(FlagList& list, Options& options) {
  add_file_flags(list, options.data);
  add_sphere_flags(list, options.data.sphere);
  add_target_flags(list, options.data);
  add_network_flags(list, options.network);
  add_learning_flags(list, options.learning, "1e6; for --verify, 20000",
                     "float32 where the accuracy allows");
  add_curve_flag(list, options.learning);
  Flags flags(list, "Forecast");
  flags.toggle("--verify", options.verify, "Also train the real network, and compare");
  flags.real("--accuracy", options.accuracy, "The error allowed on a residual [1e-3]");
  flags.count("--max-products", options.max_products, "Passes over the Gram matrix at most [2000]");
  flags.count("--max-frequency", options.max_frequency,
              "On a sphere, list every frequency up to N");
  add_kernel_flags(list, options.kernel);
}

ForecastOptions forecast_options(const Options& options) {
  const LearningFlags& learning = options.learning;
  ForecastOptions settings{.learning_rate = learning.learning_rate,
                           .at = learning.at,
                           .kernel = options.kernel,
                           .precision = learning.precision};
  take(settings.steps, learning.steps);
  take(settings.tolerance, learning.tolerance);
  take(settings.loss, learning.loss);
  take(settings.accuracy, options.accuracy);
  take(settings.max_products, options.max_products);
  return settings;
}

TextTable comparison_table(const Forecast& expected, const Training& trained, bool every_step) {
  TextTable table{{"step", "forecast", "trained"}};
  for (const Reading& reading : trained.curve) {
    const auto point = std::ranges::find(expected.curve, reading.step, &CurvePoint::step);
    const bool is_end = reading.step + reading.step / 4 >= trained.steps;
    if (!every_step && !is_decade(reading.step) && !is_end) continue;
    table.rows.push_back({io::with_commas(reading.step),
                          point == expected.curve.end() ? "" : shown_residual(*point),
                          fmt::format("{:#.3g}", reading.fit.residual)});
  }
  return table;
}

std::vector<std::string> describe_agreement(const Agreement& agreement, const Forecast& expected,
                                            const Training& trained, const Network& network) {
  std::vector<std::string> lines;
  if (agreement.ratio) {
    lines.push_back(fmt::format("That is {:.3g} times the forecast's steps.", *agreement.ratio));
  }
  if (expected.status == ForecastStatus::unstable) {
    if (!agreement.follows) {
      lines.emplace_back(
          "It converged all the same, by leaving the linear regime: its kernel shrank.");
    }
  } else if (agreement.follows) {
    lines.emplace_back("The network follows the forecast.");
  } else {
    lines.push_back(fmt::format(
        "Training parts from the forecast{}: the network leaves the linear regime.",
        agreement.parted_at ? " by step " + io::with_commas(*agreement.parted_at) : ""));
    std::ranges::copy(
        describe_remedies(network, trained.last ? trained.last->distance : std::nullopt),
        std::back_inserter(lines));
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
  answer.lines.insert(answer.lines.begin() + 1, lines.begin(), lines.end());
  answer.tables.resize(std::max<std::size_t>(answer.tables.size(), 1));
  answer.tables[0] = comparison_table(expected, trained, !settings.at.empty());
  answer.notes.push_back(describe_method(trained, settings));
  answer.json.update({{"trained", to_json(trained)},
                      {"steps_ratio", or_null(agreement.ratio)},
                      {"follows", agreement.follows},
                      {"parted_at", or_null(agreement.parted_at)}});
  answer.cancelled = trained.stop == StopReason::cancelled;
}

Answer run_without_points(const Options& options) {
  refuse_point_flags(options, "needs a number of --samples");
  refuse_flags(options, {"--verify"}, "needs a number of --samples");
  const SphereFlags& flags = options.data.sphere;
  const auto [network, description] = make_network(options.network);
  const ForecastOptions settings = forecast_options(options);
  SphereData data{.sphere = {flags.dimension.value_or(2), 1, flags.rotate.value_or(0)}};
  data.target = split_function(target_function(flags, network.seed), data.sphere.dimension);
  const Forecast result = forecast(network, data.sphere, data.target, settings);
  Answer answer{.notes = {"Data: " + describe_samples(flags), description}};
  describe_forecast(result, settings, answer);
  if (result.status != ForecastStatus::unstable) {
    describe_frequencies(network, data, std::nullopt, result, settings, options.max_frequency,
                         answer);
  }
  return answer;
}

Answer run(const Options& options) {
  if (options.data.sphere.samples == kInfinitelyMany) return run_without_points(options);
  const TrainOptions training = options.verify ? train_options(options) : TrainOptions{};
  Answer answer;
  const Problem problem = load_problem(options, true, answer);
  const ForecastOptions settings = forecast_options(options);
  const std::optional<SphereData> sphere = sphere_data(problem, options.data, answer);
  if (!sphere) refuse_flags(options, {"--max-frequency"}, "needs points that lie on a sphere");
  const Terminal terminal(options);
  const Stopwatch stopwatch;
  const Forecast result =
      forecast(problem.network, problem.x, problem.y, settings, terminal.execution());
  const double seconds = stopwatch.seconds();

  describe_forecast(result, settings, answer);
  answer.notes.push_back(fmt::format(
      "Method: infinite-width {} kernel, {} loss, accuracy {:g}; {} in {}, {}.",
      name_of(settings.kernel.kind), name_of(settings.loss), settings.accuracy,
      io::counted(result.products, "product"), name_of(result.precision), duration(seconds)));
  answer.json["seconds"] = seconds;
  if (sphere && result.status != ForecastStatus::unstable) {
    describe_frequencies(problem.network, *sphere, problem.x.rows(), result, settings,
                         options.max_frequency, answer);
  }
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
          add_flags,
          run};
}

}  // namespace tangentia::cli
