#include "workflow/training.hpp"

#include <cmath>

#include "workflow/function_chart.hpp"
#include "workflow/headlines.hpp"
#include "workflow/rule_words.hpp"
#include "workflow/training_fields.hpp"

namespace tangentia::workflow {
namespace {

// One row for each power of ten, unless the user chose the steps.
TextTable reading_table(const Training& result, const TrainOptions& settings,
                        std::span<const Index> frequencies) {
  TextTable table(1);
  for (const Reading& reading : result.curve) {
    if (settings.at.empty() && !is_decade(reading.step) && &reading != &result.curve.back())
      continue;
    table[0] = {"step"};
    auto& row = table.emplace_back(1, with_commas(reading.step));
    const auto add = [&](const std::string& heading, std::optional<double> value, bool share) {
      if (!value) return;
      table[0].push_back(heading);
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
    if (!result.curve.empty() && result.curve[0].step == 0 &&
        result.curve[0].components[i] < 1e-10) {
      answer.lines.push_back(
          std::format("The residual starts with nothing at frequency {}.", frequencies[i]));
      continue;
    }
    answer.lines.push_back(std::format("Frequency {} {} to {:g} of its initial size{}.",
                                       frequencies[i], steps ? "fell" : "did not fall",
                                       component_tolerance(settings.tolerance),
                                       steps ? " after " + counted(*steps, "step") : ""));
  }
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

std::string describe_method(const Training& result, const TrainOptions& settings, bool is_own) {
  return std::format("Training: {}, learning rate {:.6g}, {} loss; {} in {}, {} a step.",
                     describe_rule(settings), result.learning_rate, name_of(settings.loss),
                     is_own ? "your model" : std::format("{} engine", name_of(result.engine)),
                     name_of(result.precision), duration(result.seconds_per_step));
}

}  // namespace

Training train_aloud(const Request& request, TrainOptions settings) {
  settings.on_pace = [&](double seconds) {
    request.say(std::format("Training for up to {}, which would take about {}.",
                            counted(settings.steps, "step"),
                            duration(seconds * static_cast<double>(settings.steps))));
  };
  if (const DifferentiableModel* model = request.problem.own_model)
    return train(*model, request.problem.y, settings, request.execution);
  return train(request.net.network, request.problem.x, request.problem.y, settings,
               request.execution);
}

void describe_training(const Request& request, Training result, const TrainOptions& settings,
                       Answer& answer) {
  const auto frequencies = request.given.counts("frequencies");
  answer.lines.push_back(describe_outcome(result, settings));
  add_headlines(request.problem, result, answer);
  if (result.restarts > 0) {
    answer.lines.push_back(std::format(
        "The default learning rate diverged, so this run divides it by {1:g}, to {0:.6g}.",
        result.learning_rate, std::pow(4, result.restarts)));
  }
  if (result.last && result.peak_residual > 10 * std::max(1.0, result.last->fit.residual) &&
      request.net.network.start == Start::zero) {
    answer.lines.push_back(
        std::format("On the way, the residual climbed to {:.3g}.", result.peak_residual));
  }
  if (!result.curve.empty()) answer.tables.push_back(reading_table(result, settings, frequencies));
  answer.notes.push_back(describe_method(result, settings, request.problem.own_model != nullptr));
  answer.charts = reading_charts(result, frequencies);
  answer.charts.insert(answer.charts.begin(), curve_chart(nullptr, &result));
  add_function_chart(request.problem, result.snapshots, "Your network", answer);
  describe_components(result, settings, frequencies, answer);
  answer.cancelled = result.stop == StopReason::cancelled;
  TrainingResult whole{std::move(result), frequencies};
  add_fields(training_fields(), whole, request, answer);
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

}  // namespace tangentia::workflow
