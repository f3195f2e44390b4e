#include "workflow/function_chart.hpp"

namespace tangentia::workflow {
namespace {

// The test pixels in odd rows and columns make an image of half the size.
void add_image_charts(const Problem& problem, std::span<const Snapshot> snapshots, Answer& answer) {
  std::vector<Index> odd;
  for (const auto [i, pixel] : std::views::enumerate(problem.test_rows)) {
    if (pixel / problem.grid_cols % 2 == 1 && pixel % problem.grid_cols % 2 == 1) odd.push_back(i);
  }
  if (odd.empty() || std::ssize(odd) != problem.grid_rows / 2 * (problem.grid_cols / 2)) return;
  for (const Snapshot& snapshot : snapshots) {
    answer.charts.push_back(image_chart(snapshot.step == kMaxSteps
                                            ? "Test pixels at convergence"
                                            : "Test pixels at step " + with_commas(snapshot.step),
                                        select_rows(snapshot.outputs, odd), problem.grid_rows / 2));
  }
  answer.charts.push_back(
      image_chart("Their target", select_rows(problem.test_y, odd), problem.grid_rows / 2));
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
                        Answer& answer) {
  if (problem.grid_rows > 1 && !snapshots.empty())
    return add_image_charts(problem, snapshots, answer);
  if (snapshots.empty() || problem.has_own_system()) return;
  const Vector positions = positions_of(problem.x);
  const Vector probes = problem.test_x.rows() > 0 ? positions_of(problem.test_x) : positions;
  if (positions.empty() || probes.empty()) return;
  answer.charts.push_back(function_chart(positions, problem.y, probes, snapshots,
                                         problem.x.cols() == 1 ? "input" : "angle"));
}

}  // namespace tangentia::workflow
