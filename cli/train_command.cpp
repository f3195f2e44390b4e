#include <cmath>
#include <filesystem>
#include <format>
#include <ranges>

#include "commands.hpp"
#include "io/arrays.hpp"
#include "tangentia/model.hpp"
#include "training.hpp"

namespace tangentia::cli {
namespace {

namespace fs = std::filesystem;

Monitors parse_monitors(std::string_view text) {
  if (text == "all") return {true, true, true, true};
  const Names<bool Monitors::*> choices{{"distance", &Monitors::distance},
                                        {"flips", &Monitors::flips},
                                        {"dead", &Monitors::dead_units},
                                        {"drift", &Monitors::drift}};
  Monitors monitors;
  for (const std::string_view word : io::split(text, ", "))
    monitors.*parse_name(choices, word) = true;
  return monitors;
}

void declare_train(FlagList& list, Options& options) {
  add_file_flags(list, options.data);
  add_sphere_flags(list, options.data.sphere);
  add_target_flags(list, options.data);
  add_test_flags(list, options.data);
  add_network_flags(list, options.network);
  add_learning_flags(list, options.learning, "20000", "float32 where its rounding is harmless");
  add_optimizer_flags(list, options.learning);
  add_kernel_flags(list, options.kernel, "");
  add_curve_flag(list, options.learning);
  Flags flags(list, "Records");
  flags.parsed("--monitor", "NAMES", options.monitors, "all, or any of distance,flips,dead,drift",
               parse_monitors);
  flags.parsed("--frequencies", "LIST", options.frequencies,
               "On a sphere, follow the residual at these frequencies", parse_counts);
  flags.text("--out", "FOLDER", options.out, "A new folder for the data and the weights, as npy");
  flags.parsed("--snapshots", "STEPS", options.snapshots,
               "Write the function there too, on the test points or else the training points",
               parse_counts);
}

// One row for each power of ten, unless the user chose the steps.
TextTable reading_table(const Training& result, const TrainOptions& settings,
                        std::span<const Index> frequencies) {
  TextTable table;
  for (const Reading& reading : result.curve) {
    if (settings.at.empty() && !is_decade(reading.step) && &reading != &result.curve.back())
      continue;
    table.headings = {"step"};
    auto& row = table.rows.emplace_back(1, io::with_commas(reading.step));
    const auto add = [&](const std::string& heading, std::optional<double> value, bool share) {
      if (!value) return;
      table.headings.push_back(heading);
      row.push_back(share ? percent(*value) : std::format("{:#.3g}", *value));
    };
    add("residual", reading.fit.residual, false);
    add("loss", reading.fit.loss, false);
    add("accuracy", reading.fit.accuracy, true);
    if (reading.test) {
      add("test residual", reading.test->residual, false);
      add("test loss", reading.test->loss, false);
      add("test accuracy", reading.test->accuracy, true);
    }
    add("moved", reading.distance, true);
    add("flipped", reading.flips, true);
    add("dead", reading.dead_units, true);
    add("drift", reading.drift, true);
    for (const auto [k, size] : std::views::zip(frequencies, reading.components))
      add(std::format("k = {}", k), size, false);
  }
  return table;
}

void describe_components(const Training& result, const TrainOptions& settings,
                         std::span<const Index> frequencies, Answer& answer) {
  for (std::size_t i = 0; i < result.component_steps.size(); ++i) {
    const std::optional<Index> steps = result.component_steps[i];
    Json curve = Json::array();
    for (const Reading& reading : result.curve)
      curve.push_back({{"step", reading.step}, {"residual", reading.components[i]}});
    answer.json["frequencies"].push_back(
        {{"k", frequencies[i]}, {"steps", or_null(steps)}, {"curve", curve}});
    if (!result.curve.empty() && result.curve[0].step == 0 &&
        result.curve[0].components[i] < 1e-10) {
      answer.lines.push_back(
          std::format("The residual starts with nothing at frequency {}.", frequencies[i]));
      continue;
    }
    answer.lines.push_back(std::format("Frequency {} {} to {:g} of its initial size{}.",
                                       frequencies[i], steps ? "fell" : "did not fall",
                                       component_tolerance(settings.tolerance),
                                       steps ? " after " + io::counted(*steps, "step") : ""));
  }
}

// A folder with files in it could hold an input, or weights of another run that this one would
// only partly replace.
void prepare_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) io::refuse("cannot make the folder {}: {}", folder.string(), error.message());
  if (!fs::is_empty(folder))
    io::refuse("the folder {} is not empty; name a new one", folder.string());
}

void write_weights(const fs::path& folder, std::string_view when, const Weights& weights) {
  for (const auto& [l, layer] : std::views::enumerate(weights)) {
    io::write_npy(folder / std::format("{}_weights_{}.npy", when, l + 1), layer.weights);
    io::write_npy(folder / std::format("{}_bias_{}.npy", when, l + 1),
                  MatrixView(layer.bias.data(), 1, std::ssize(layer.bias)));
  }
}

// Returns what a reader needs besides the files.
Json write_records(const fs::path& folder, const Problem& problem, const Training& result) {
  io::write_npy(folder / "x.npy", problem.x);
  io::write_npy(folder / "y.npy", problem.y);
  if (problem.test_x.rows() > 0) {
    io::write_npy(folder / "test_x.npy", problem.test_x);
    io::write_npy(folder / "test_y.npy", problem.test_y);
  }
  for (const Snapshot& snapshot : result.snapshots) {
    io::write_npy(folder / std::format("function_{}.npy", snapshot.step), snapshot.outputs);
  }
  const Weights initial = initial_weights(problem.network, problem.x.cols(), problem.y.cols());
  write_weights(folder, "initial", initial);
  write_weights(folder, "final", result.weights);

  Json layers = Json::array();
  for (const auto& [layer, values] : std::views::zip(problem.network.layers, initial)) {
    const Index fan_in = values.weights.cols();
    layers.push_back({{"weight_multiplier", layer.weights.multiplier.at(fan_in)},
                      {"bias_multiplier", layer.bias.multiplier.at(fan_in)},
                      {"weights_trained", layer.weights.trained},
                      {"bias_trained", layer.bias.trained},
                      {"residual", layer.residual}});
  }
  const Network& network = problem.network;
  if (network.encoding.kind != Encoding::Kind::none)
    io::write_npy(folder / "encoded_x.npy", encode(network, problem.x));
  return {{"format_version", 1},
          {"start", name_of(network.start)},
          {"activation", name_of(network.activation)},
          {"leak", network.leak},
          {"layers", layers}};
}

Answer run_train(const Options& options) {
  if (!options.snapshots.empty() && options.out.empty())
    io::refuse("--snapshots needs --out FOLDER");
  TrainOptions settings = train_options(options);
  Answer answer;
  const Problem problem = load_problem(options, true, answer);
  if (problem.sphere_points().rows() == 0)
    refuse_flags(options, {"--frequencies"}, "needs points that lie on a sphere");
  check_curve_memory(options, 9 + (problem.test_y.rows() > 0 ? 4 : 0) +
                                  (options.given.contains("--monitor") ? 5 : 0) +
                                  2 * std::ssize(options.frequencies));
  settings.components = frequency_meters(problem.sphere_points(), options.frequencies);
  if (!options.out.empty()) prepare_folder(options.out);
  if (settings.snapshots.empty())
    settings.snapshots = charted_steps(problem, options, settings.steps);
  const Terminal terminal(options);
  const Training result = train_aloud(problem, settings, terminal);

  answer.lines.push_back(describe_outcome(result, settings));
  if (result.restarts > 0) {
    answer.lines.push_back(std::format(
        "The default learning rate diverged, so this run divides it by {1:g}, to {0:.6g}.",
        result.learning_rate, std::pow(4, result.restarts)));
  }
  if (result.last && result.peak_residual > 10 * std::max(1.0, result.last->fit.residual) &&
      problem.network.start == Start::zero) {
    answer.lines.push_back(
        std::format("On the way, the residual climbed to {:.3g}.", result.peak_residual));
  }
  if (!result.curve.empty())
    answer.tables.push_back(reading_table(result, settings, options.frequencies));
  answer.notes.push_back(describe_method(result, settings));
  if (options.json) answer.json.update(training_json(result));
  answer.charts = reading_charts(result, options.frequencies);
  answer.charts.insert(answer.charts.begin(), curve_chart(nullptr, &result));
  add_function_chart(problem, result.snapshots, answer);
  describe_components(result, settings, options.frequencies, answer);
  if (!options.out.empty()) {
    const Json network = write_records(options.out, problem, result);
    io::write_file(fs::path(options.out) / "network.json", network.dump(2) + "\n");
    answer.notes.push_back(std::format("The data and the weights are in {}.", options.out));
    if (result.snapshots.size() < options.snapshots.size()) {
      answer.notes.emplace_back(
          "Snapshots after the last step were not taken (see --tolerance 0).");
    }
  }
  answer.cancelled = result.stop == StopReason::cancelled;
  return answer;
}

}  // namespace

Command train_command() {
  return {"train",
          "What really happens?",
          {"wine.csv --label quality --holdout 0.2 --steps 2000 --monitor all",
           "--sphere 2 --target 'sin(4*theta)' --net two-layer --out run --snapshots 10,100",
           "images.gz --labels labels.gz --loss cross-entropy --optimizer adam --batch-size 100"},
          declare_train,
          run_train};
}

}  // namespace tangentia::cli
