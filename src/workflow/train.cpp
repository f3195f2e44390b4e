
#include "workflow/function_chart.hpp"
#include "workflow/settings.hpp"
#include "workflow/training.hpp"
#include "workflow/training_fields.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

Monitors monitors_named(const std::string& text) {
  const auto has = [&](std::string_view word) {
    return text == "all" || std::ranges::contains(split(text, ", "), word);
  };
  return {has("distance"), has("flips"), has("dead"), has("drift")};
}

}  // namespace

Interface train_interface() {
  return Interface(
      training_table() + curve_table() +
          under("Records",
                {{"monitor",
                  Type::choices,
                  "all, or any of distance,flips,dead,drift",
                  {"distance", "flips", "dead", "drift"}},
                 {"frequencies", Type::counts, "On a sphere, follow the residual at these"},
                 {"snapshots", Type::counts,
                  "Keep the function at these steps, on the test points or else the others"}}),
      training_fields(), data_fields());
}

Answer run_train(const Request& request) {
  const Given& given = request.given;
  const Problem& problem = request.problem;
  TrainOptions settings = train_options(request, given.counts("snapshots"));
  // The command writes those that it reaches, and says so.
  if (const Index last = steps_to_cover(settings); last > settings.steps && !request.is_command)
    refuse("step {} lies beyond the budget of steps", last);
  settings.monitors = monitors_named(given.get<std::string>("monitor").value_or(""));
  const auto frequencies = given.counts("frequencies");
  check_curve(request, 9 + (problem.test_y.rows() > 0 ? 4 : 0) + (settings.monitors.any() ? 5 : 0) +
                           2 * std::ssize(frequencies));
  if (!frequencies.empty()) {
    const MatrixView points = problem.sphere_points();
    if (points.rows() == 0) refuse("--frequencies needs points that lie on a sphere");
    settings.components = frequency_meters(points, frequencies);
  }
  if (settings.snapshots.empty()) settings.snapshots = charted_steps(request, settings.steps);
  Answer answer = begin_answer(request);
  describe_training(request, train_aloud(request, settings), settings, answer);
  return answer;
}

}  // namespace tangentia::workflow
