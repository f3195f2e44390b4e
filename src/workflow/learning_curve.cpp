#include "workflow/real_words.hpp"
#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

struct CurveResult : LearningCurve {
  double goal = 0;
  double seconds = 0;
};

const FieldTable<CurveResult>& size_fields() {
  using R = CurveResult;
  using enum Shown;
  static const FieldTable<R> fields{
      {"sizes",
       [](R& r) {
         List rows;
         for (const SizePoint& point : r.sizes) {
           rows.emplace_back(Record{{"n", point.points},
                                    {"test_residual", point.residual},
                                    {"interval", List{point.lower, point.upper}}});
         }
         return rows;
       },
       "For each number of points n, its test_residual and their interval"},
      {"measured", &R::measured, "Sizes up to this were fitted, and the others are forecasts"},
      {"samples_needed", [](R& r) { return r.needed.points; },
       "For the goal, unless they are more than the horizon"},
      {"samples_interval",
       [](R& r) {
         return r.goal > 0 ? std::optional(List{r.needed.least, r.needed.most}) : std::nullopt;
       },
       "The least and the most; either may lie beyond the horizon"},
      {"horizon", &R::horizon, "A goal is sought up to so many points"},
      {"frequencies",
       [](R& r) {
         const auto row = [](const FrequencyNeed& need) {
           return Record{{"k", need.frequency},
                         {"share", need.share},
                         {"harmonics", need.harmonics},
                         {"samples_needed", need.points}};
         };
         return r.measured == 0 ? std::optional(tabulate(r.frequencies, row)) : std::nullopt;
       },
       "On a sphere, the points that each of the target's frequencies needs alone", if_present},
      {"seconds", &R::seconds, "The time taken"}};
  return fields;
}

LearningCurveOptions size_options(const Request& request) {
  LearningCurveOptions options{.loss = request.net.loss};
  request.given.take("sizes", options.sizes);
  request.given.take("goal", options.goal);
  request.given.take("steps", options.steps);
  request.given.take("learning_rate", options.learning_rate);
  return options;
}

bool is_met_early(const CurveResult& result) {
  const auto& [points, least, most] = result.needed;
  return points && (*points <= result.path[0].points || (points == least && points == most));
}

Headline goal_headline(const CurveResult& result) {
  const auto& [points, least, most] = result.needed;
  std::string label = std::format("points for a test residual of {:g}", result.goal);
  if (is_met_early(result)) return {"≤" + with_commas(points.value_or(0)), label};
  if (least) label += std::format(" ({})", describe_interval({*least, most}));
  return {points ? "≈" + with_commas(as_estimate(*points)) : ">" + with_commas(result.horizon),
          label};
}

std::string describe_goal(const CurveResult& result) {
  const auto& [points, least, most] = result.needed;
  if (!points) {
    return std::format("A test residual of {:g} is not expected within {}{}.", result.goal,
                       counted(result.horizon, "point"),
                       least ? ", though " + with_commas(*least) + " may do" : "");
  }
  if (is_met_early(result))
    return std::format("A test residual of {:g} takes at most {}.", result.goal,
                       counted(*points, "point"));
  return std::format("A test residual of {:g} takes about {} ({} {}).", result.goal,
                     counted(*points, "point"), with_commas(least.value_or(*points)),
                     most ? "to " + with_commas(*most) : "or more");
}

void describe_curve(const Request& request, CurveResult& result,
                    const LearningCurveOptions& options, Answer& answer) {
  if (result.goal > 0) answer.lines.push_back(describe_goal(result));
  const SizePoint last = std::ranges::max(result.sizes, {}, &SizePoint::points);
  answer.lines.push_back(
      std::format("With {}, the test residual is about {:.3g} ({:.3g} to {:.3g}).",
                  counted(last.points, "point"), last.residual, last.lower, last.upper));
  answer.lines.push_back(describe_fit(request.net, options.steps));
  if (result.goal > 0) answer.headlines.push_back(goal_headline(result));
  answer.headlines.emplace_back(std::format("{:.3g}", last.residual),
                                std::format("test residual with {} ({:.3g} to {:.3g})",
                                            counted(last.points, "point"), last.lower, last.upper));
  TextTable& table =
      answer.tables.emplace_back(TextTable{{"points", "test residual", "interval", "from"}});
  for (const SizePoint& point : result.sizes) {
    table.push_back({with_commas(point.points), std::format("{:#.3g}", point.residual),
                     std::format("{:#.3g} to {:#.3g}", point.lower, point.upper),
                     point.points <= result.measured ? "fits" : "forecast"});
  }
  if (!result.frequencies.empty()) {
    TextTable& needs = answer.tables.emplace_back(
        TextTable{{"k", "share", "harmonics",
                   std::format("points for {:g}", component_tolerance(result.goal))}});
    for (const FrequencyNeed& need : result.frequencies) {
      needs.push_back(
          {std::to_string(need.frequency), percent(need.share),
           std::format("{:.6g}", need.harmonics),
           need.points ? with_commas(*need.points) : "over " + with_commas(result.horizon)});
    }
  }
  answer.charts.push_back(learning_curve_chart(result));
  add_fields(size_fields(), result, request, answer);
}

}  // namespace

Interface learning_curve_interface() {
  return Interface(
      kernel_table() +
          under("Learning curve",
                {{"sizes", Type::counts, "Numbers of points [a quarter to 16 times those at hand]"},
                 {"goal", Type::real, "Also find the points that this test residual takes"},
                 {"steps", Type::count, "Of gradient descent [until convergence]"},
                 {"learning_rate", Type::real, "Of those steps [half the stable limit]"}}),
      size_fields(), data_fields());
}

Answer run_learning_curve(const Request& request) {
  const Problem& problem = request.problem;
  const LearningCurveOptions options = size_options(request);
  KernelOptions kernel = kernel_options(request);
  kernel.outputs = problem.y.cols();
  Answer answer = begin_answer(request);
  announce_kernel(request, {&request.net.network, 1});
  const Stopwatch stopwatch;
  const auto system = problem.has_own_system()
                          ? own_system(problem, kernel.ridge)
                          : network_system(request.net.network, problem.x, kernel, problem.test_x);
  CurveResult result{learning_curve(*system, problem.y, problem.test_y, options, request.execution),
                     options.goal, stopwatch.seconds()};
  describe_curve(request, result, options, answer);
  return answer;
}

Answer run_sphere_learning_curve(const Request& request, const Sphere& sphere, double noise,
                                 const std::string& data) {
  const LearningCurveOptions options = size_options(request);
  const Stopwatch stopwatch;
  CurveResult result{learning_curve(request.net.network, kernel_options(request), sphere,
                                    request.problem.target, noise, options, request.execution),
                     options.goal, stopwatch.seconds()};
  Answer answer;
  answer.notes = {"Data: " + data, request.net.note()};
  describe_curve(request, result, options, answer);
  return answer;
}

}  // namespace tangentia::workflow
