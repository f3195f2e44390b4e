#include "workflow/function_chart.hpp"

namespace tangentia::workflow {
namespace {

// The test pixels in odd rows and columns make an image of half the size.
std::vector<Index> pictured_points(const Problem& problem) {
  std::vector<Index> odd;
  for (const auto [i, pixel] : std::views::enumerate(problem.test_rows)) {
    if (pixel / problem.grid_cols % 2 == 1 && pixel % problem.grid_cols % 2 == 1) odd.push_back(i);
  }
  return odd;
}

void add_image_charts(const Problem& problem, std::span<const Snapshot> snapshots,
                      std::string_view whose, Answer& answer) {
  const bool is_whole = !problem.has_test();
  const std::vector<Index> odd = pictured_points(problem);
  const Index rows = is_whole ? problem.grid_rows : problem.grid_rows / 2;
  if (!is_whole && (odd.empty() || std::ssize(odd) != rows * (problem.grid_cols / 2))) {
    answer.notes.emplace_back("There are no pictures, since these test pixels make no image.");
    return;
  }
  const auto add = [&](const std::string& title, MatrixView values) {
    Matrix pixels = is_whole ? Matrix(values) : select_rows(values, odd);
    if (problem.target_scaler) problem.target_scaler->restore(pixels.view());
    answer.charts.push_back(image_chart(title, pixels, rows));
  };
  add(is_whole ? "The image" : "Test pixels of the image", is_whole ? problem.y : problem.test_y);
  for (const Snapshot& snapshot : snapshots) {
    add(snapshot.step == kMaxSteps
            ? std::format("{} at convergence", whose)
            : std::format("{} at step {}", whose, with_commas(snapshot.step)),
        snapshot.outputs);
  }
}

}  // namespace

std::vector<Index> charted_steps(const Request& request, Index last) {
  const Problem& problem = request.problem;
  if (!request.is_command || !request.wants_charts ||
      (positions_of(problem.x).empty() && problem.grid_rows == 0))
    return {};
  std::vector<Index> steps{kMaxSteps};
  for (Index step = 10; 2 * step <= last; step *= 10) steps.insert(steps.end() - 1, step);
  if (steps.size() > 4) steps.erase(steps.begin(), steps.end() - 4);
  return steps;
}

void add_function_chart(const Problem& problem, std::span<const Snapshot> snapshots,
                        std::string_view whose, Answer& answer) {
  if (problem.grid_rows > 1 && !snapshots.empty())
    return add_image_charts(problem, snapshots, whose, answer);
  if (snapshots.empty() || problem.has_own_system()) return;
  const Vector positions = positions_of(problem.x);
  const Vector probes = problem.test_x.rows() > 0 ? positions_of(problem.test_x) : positions;
  if (positions.empty() || probes.empty()) return;
  answer.charts.push_back(function_chart(positions, problem.y, probes, snapshots,
                                         problem.x.cols() == 1 ? "input" : "angle"));
}

}  // namespace tangentia::workflow
