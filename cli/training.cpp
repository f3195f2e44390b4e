#include "training.hpp"

#include <format>
#include <ranges>

#include "tangentia/names.hpp"

namespace tangentia::cli {
namespace {

using io::counted;

void put(Json& json, const char* key, std::optional<double> value) {
  if (value) json[key] = *value;
}

Json to_json(Index step, const Fit& fit) {
  Json json{{"step", step}, {"residual", fit.residual}, {"loss", fit.loss}};
  put(json, "accuracy", fit.accuracy);
  return json;
}

Json to_json(const Reading& reading) {
  Json json = to_json(reading.step, reading.fit);
  put(json, "distance", reading.distance);
  put(json, "flips", reading.flips);
  put(json, "dead_units", reading.dead_units);
  put(json, "drift", reading.drift);
  return json;
}

// The test pixels in odd rows and columns make an image of half the size.
void add_image_charts(const Problem& problem, std::span<const Snapshot> snapshots, Answer& answer) {
  std::vector<Index> odd;
  for (const auto [i, pixel] : std::views::enumerate(problem.test_rows)) {
    if (pixel / problem.grid_cols % 2 == 1 && pixel % problem.grid_cols % 2 == 1) odd.push_back(i);
  }
  if (odd.empty() || std::ssize(odd) != problem.grid_rows / 2 * (problem.grid_cols / 2)) return;
  for (const Snapshot& snapshot : snapshots) {
    answer.charts.push_back(image_chart(
        snapshot.step == kMaxSteps ? "Test pixels at convergence"
                                   : "Test pixels at step " + io::with_commas(snapshot.step),
        select_rows(snapshot.outputs, odd), problem.grid_rows / 2));
  }
  answer.charts.push_back(
      image_chart("Their target", select_rows(problem.test_y, odd), problem.grid_rows / 2));
}

}  // namespace

TrainOptions train_options(const Options& options) {
  if (!describes_training(options.kernel)) {
    io::refuse(
        "--normalize, --ridge and --kernel nngp or precomputed describe a kernel that no network "
        "trains with; "
        "leave them out to train");
  }
  const LearningFlags& learning = options.learning;
  TrainOptions settings{.learning_rate = learning.learning_rate,
                        .at = learning.at,
                        .precision = learning.precision,
                        .engine = learning.engine,
                        .monitors = options.monitors,
                        .snapshots = options.snapshots,
                        .kernel = options.kernel.kind};
  settings.steps = steps_to_cover(settings);
  take(settings.steps, learning.steps);
  if (learning.target_loss) settings.tolerance = 0;
  take(settings.tolerance, learning.tolerance);
  take(settings.target_loss, learning.target_loss);
  take(settings.loss, learning.loss);
  take(settings.optimizer, learning.optimizer);
  take(settings.momentum, learning.momentum);
  take(settings.batch_size, learning.batch_size);
  return settings;
}

Training train_aloud(const Problem& problem, TrainOptions settings, const Terminal& terminal) {
  settings.test_x = problem.test_x;
  settings.test_y = problem.test_y;
  settings.on_pace = [&](double seconds) {
    terminal.say(std::format("Training for up to {}, which would take about {}.",
                             counted(settings.steps, "step"),
                             duration(seconds * static_cast<double>(settings.steps))));
  };
  return train(problem.network, problem.x, problem.y, settings, terminal.execution());
}

std::string describe_outcome(const Training& result, const TrainOptions& settings) {
  const std::string steps = counted(result.steps, "step");
  if (!result.last) {
    return std::format("Training diverged after {}; lower the learning rate of {:.6g}.", steps,
                       result.learning_rate);
  }
  const double residual = result.last->fit.residual;
  if (result.steps_to_tolerance) {
    return std::format("Training reached a residual of {:g} after {}.", settings.tolerance, steps);
  }
  if (result.stop == StopReason::converged) {
    return std::format("Training reached a loss of {:g} after {}.", settings.target_loss, steps);
  }
  if (result.stop == StopReason::cancelled) {
    return std::format("Training was interrupted after {}, at a residual of {:.3g}.", steps,
                       residual);
  }
  const bool had_goal = settings.tolerance > 0 || settings.target_loss > 0;
  return std::format("Training ended at a residual of {:.3g} after {}{}.", residual, steps,
                     had_goal ? ", its budget (--steps raises it)" : "");
}

std::string describe_method(const Training& result, const TrainOptions& settings) {
  std::string method = settings.optimizer == Optimizer::adam ? "Adam" : "gradient descent";
  if (settings.momentum > 0) method += std::format(" with momentum {:g}", settings.momentum);
  if (settings.batch_size > 0) method += std::format(" on batches of {}", settings.batch_size);
  return std::format("Training: {}, learning rate {:.6g}, {} loss; {} engine in {}, {} a step.",
                     method, result.learning_rate, name_of(settings.loss), name_of(result.engine),
                     name_of(result.precision), duration(result.seconds_per_step));
}

std::vector<std::string> describe_remedies(const Network& network, std::optional<double> distance) {
  std::vector<std::string> lines;
  if (distance) {
    lines.push_back(std::format(
        "The weights moved by {} of their length; the forecast assumes that they barely move.",
        percent(*distance)));
  }
  if (network.start == Start::random) {
    lines.emplace_back(
        "A larger --width brings the network back to the linear regime; so does a "
        "larger --output-scale with --start zero.");
  } else {
    lines.push_back(
        std::format("A larger --width{} or --output-scale brings the network back to "
                    "the linear regime.",
                    network.paired ? ", --weight-std" : ""));
  }
  return lines;
}

std::vector<Index> charted_steps(const Problem& problem, const Options& options, Index last) {
  if (!options.wants_charts() || (positions_of(problem.x).empty() && problem.grid_rows == 0))
    return {};
  std::vector<Index> steps{kMaxSteps};
  for (Index step = 10; 2 * step <= last; step *= 10) steps.insert(steps.end() - 1, step);
  if (steps.size() > 4) steps.erase(steps.begin(), steps.end() - 4);
  return steps;
}

void add_function_chart(const Problem& problem, std::span<const Snapshot> snapshots,
                        Answer& answer) {
  if (problem.grid_rows > 1 && !snapshots.empty())
    return add_image_charts(problem, snapshots, answer);
  const Vector positions = positions_of(problem.x);
  const Vector probes = problem.test_x.rows() > 0 ? positions_of(problem.test_x) : positions;
  if (snapshots.empty() || positions.empty() || probes.empty()) return;
  answer.charts.push_back(function_chart(positions, problem.y, probes, snapshots,
                                         problem.x.cols() == 1 ? "input" : "angle"));
}

Json training_json(const Training& result) {
  Json curve = Json::array();
  Json test_curve = Json::array();
  for (const Reading& reading : result.curve) {
    curve.push_back(to_json(reading));
    if (reading.test) test_curve.push_back(to_json(reading.step, *reading.test));
  }
  Json last = result.last ? to_json(*result.last) : Json();
  if (result.last && result.last->test) last["test"] = to_json(result.steps, *result.last->test);
  return {{"stop_reason", name_of(result.stop)},
          {"steps", result.steps},
          {"steps_to_tolerance", or_null(result.steps_to_tolerance)},
          {"learning_rate", result.learning_rate},
          {"restarts", result.restarts},
          {"final", last},
          {"peak_residual", result.peak_residual},
          {"curve", curve},
          {"test_curve", test_curve.empty() ? Json() : test_curve},
          {"engine", name_of(result.engine)},
          {"precision", name_of(result.precision)},
          {"seconds_per_step", result.seconds_per_step}};
}

}  // namespace tangentia::cli
