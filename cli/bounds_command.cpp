#include <cmath>
#include <format>

#include "commands.hpp"
#include "io/text.hpp"
#include "problem.hpp"
#include "terminal.hpp"

namespace tangentia::cli {
namespace {

// No more points are drawn, however many the theorems are evaluated for.
constexpr Index kMostDrawn = 8000;

void declare_bounds(FlagList& list, Options& options) {
  Flags flags(list, "Theorems");
  flags.real("--delta", options.delta, "The probability of failure [0.05]");
  flags.count("--degree", options.degree, "On a sphere, keep the frequencies up to N [1]");
  flags.count("--top", options.top, "Elsewhere, keep N eigenvalues [the best of the first 50]");
  flags.real("--learning-rate", options.learning.learning_rate, "[1, or half the stable limit]");
  flags.count("--steps", options.learning.steps, "The stopping time [that of Corollary 2]");
  flags.real("--tolerance", options.learning.tolerance, "The residual to count steps to [0.05]");
  flags.count("--dense-limit", options.dense_limit,
              "Measure eigenvalues on N points at most [2000]");
  add_file_flags(list, options.data);
  add_sphere_flags(list, options.data.sphere);
  add_target_flags(list, options.data);
  add_network_flags(list, options.network);
}

// Unless the flags ask for something else, this is Su and Yang's own experiment.
Options with_defaults(Options options, BoundsOptions& settings) {
  options.network = for_bounds(options.network);
  SphereFlags& sphere = options.data.sphere;
  take(settings.degree, sphere.polynomial);
  take(settings.degree, options.degree);
  if (!sphere.dimension) return options;
  if (sphere.target.empty() && !sphere.polynomial) sphere.polynomial = settings.degree;
  if (sphere.samples > kMostDrawn) settings.samples = std::exchange(sphere.samples, kMostDrawn);
  return options;
}

std::string number(std::optional<double> value) {
  if (!value) return "-";
  return std::isfinite(*value) ? std::format("{:.3g}", *value) : "infinite";
}

class Statement {
 public:
  Statement(const Bounds& result, const BoundsOptions& settings, Answer& answer)
      : result_(result), settings_(settings), answer_(answer) {}

  void write() {
    add_guarantees();
    add_others();
    answer_.tables = {guarantees_, others_};
    answer_.lines.insert(answer_.lines.begin(),
                         std::format("At {} and width {}, {} of the {} bounds are vacuous.",
                                     io::counted(result_.samples, "point"),
                                     io::with_commas(result_.width), vacuous_, count_));
  }

 private:
  static Json to_json(const Guarantee& guarantee) {
    return {{"samples", guarantee.samples},
            {"rate", guarantee.rate},
            {"floor", guarantee.floor},
            {"steps", guarantee.steps},
            {"min_width", guarantee.min_width}};
  }

  [[nodiscard]] Json cut_json() const {
    return {{"eigenvalue", result_.cut.eigenvalue},
            {"gap", result_.cut.gap},
            {"min_samples", result_.cut.min_samples(settings_.delta)}};
  }

  void add_row(const std::string& title, const Guarantee& guarantee, std::optional<double> samples,
               const std::string& verdict) {
    guarantees_.rows.push_back({title, number(guarantee.rate), number(guarantee.floor),
                                number(guarantee.steps), number(guarantee.forecast),
                                number(samples), number(guarantee.min_width), verdict});
  }

  Json& add_guarantee(const char* key, const std::string& title, const Guarantee& guarantee,
                      bool needs_samples, bool fits_target) {
    const double least = result_.cut.min_samples(settings_.delta);
    const bool vacuous = !(guarantee.floor < result_.initial_error);
    const bool enough_samples = !needs_samples || guarantee.samples > least;
    const bool enough_width = static_cast<double>(result_.width) >= guarantee.min_width;
    std::vector<std::string> faults;
    if (vacuous) faults.emplace_back("vacuous");
    if (!enough_samples) faults.emplace_back("n too small");
    if (!enough_width) faults.emplace_back("m too small");
    if (!fits_target) faults.emplace_back("not this target");
    add_row(title, guarantee, needs_samples ? std::optional(least) : std::nullopt,
            faults.empty() ? "holds" : io::joined(faults, ", "));
    Json& json = answer_.json[key] = to_json(guarantee);
    if (needs_samples) json.update(cut_json());
    json.update({{"forecast_error", or_null(guarantee.forecast)},
                 {"enough_samples", enough_samples},
                 {"enough_width", enough_width},
                 {"fits_target", fits_target},
                 {"vacuous", vacuous}});
    ++count_;
    vacuous_ += vacuous;
    return json;
  }

  void add_guarantees() {
    add_guarantee("theorem_3", "Theorem 3", result_.theorem_3, false, true);
    add_guarantee("theorem_4", "Theorem 4", result_.theorem_4, true, true)
        .update({{"kept", result_.kept},
                 {"approximation_error", or_null(result_.approximation_error)}});
    add_guarantee("corollary_2", "Corollary 2", result_.corollary_2, true,
                  !(result_.approximation_error > 0));
    answer_.lines.push_back(std::format(
        "Theorem 4 keeps {}, down to {:.4g}; the gap to the next is {:.4g}. The target's sup-norm "
        "distance from their eigenspaces is {}.",
        io::counted(result_.kept, "distinct eigenvalue"), result_.cut.eigenvalue, result_.cut.gap,
        result_.approximation_error ? number(result_.approximation_error)
                                    : "unknown, and taken as 0"));
    Json& json = answer_.json["corollary_3"];
    if (!result_.corollary_3) return;
    const auto& [least, useful] = *result_.corollary_3;
    add_row("Corollary 3", least, least.samples, "vacuous at its least n");
    add_row("", useful, useful.samples,
            std::format("for polynomials of degree {}", settings_.degree));
    json = cut_json();
    json.update({{"degree", settings_.degree},
                 {"at_min_samples", to_json(least)},
                 {"at_floor_0.1", to_json(useful)}});
  }

  void add_other(const char* key, const std::string& title, std::optional<double> bound,
                 std::optional<double> actual, const std::string& meaning, bool vacuous,
                 Json json) {
    others_.rows.push_back(
        {title, number(bound), number(actual), meaning, vacuous ? "vacuous" : ""});
    json["vacuous"] = vacuous;
    answer_.json[key] = json;
    ++count_;
    vacuous_ += vacuous;
  }

  void add_others() {
    const Forecast& expected = result_.forecast;
    add_other("theorem_2", "Theorem 2", result_.eigenvalue_bound, result_.eigenvalue_distance,
              "eigenvalue distance", result_.eigenvalue_bound >= expected.top_eigenvalue,
              {{"bound", result_.eigenvalue_bound},
               {"measured", result_.eigenvalue_distance},
               {"top_eigenvalue", expected.top_eigenvalue}});
    add_other("equation_8", "Equation 8", result_.smallest_eigenvalue_steps.value_or(HUGE_VAL),
              expected.steps_to_tolerance, std::format("steps to {:g}", settings_.tolerance),
              !result_.smallest_eigenvalue_steps,
              {{"smallest_eigenvalue", result_.smallest_eigenvalue},
               {"steps", or_null(result_.smallest_eigenvalue_steps)},
               {"forecast_steps", or_null(expected.steps_to_tolerance)}});
    add_other("basri_14", "Basri (14)", result_.generalization, result_.leave_one_out,
              "mean test error", result_.generalization >= result_.mean_label,
              {{"from_data", result_.generalization},
               {"from_frequencies", or_null(result_.generalization_by_frequency)},
               {"leave_one_out", or_null(result_.leave_one_out)},
               {"mean_label", result_.mean_label}});
    if (const std::optional<double> bound = result_.generalization_by_frequency) {
      others_.rows.push_back({"", number(bound), "", "from frequencies",
                              *bound >= result_.mean_label ? "vacuous" : ""});
    }
  }

  const Bounds& result_;
  const BoundsOptions& settings_;
  Answer& answer_;
  TextTable guarantees_{
      {"Su-Yang", "rate", "floor", "steps", "forecast", "needs n", "needs m", "verdict"}};
  TextTable others_{{"bound", "value", "actual", "of", "verdict"}};
  int count_ = 0;
  int vacuous_ = 0;
};

void add_notes(const Bounds& result, const BoundsOptions& settings, Answer& answer) {
  const double rate = result.forecast.learning_rate;
  if (!result.proven || rate > 1) {
    answer.lines.emplace_back(
        "These are the formulas only. Su and Yang prove them for inputs of length 1, a learning "
        "rate up to 1, and --net two-layer with --bias none or gaussian.");
  }
  answer.notes.push_back(
      std::format("Each guarantee is: error <= (1 - {:.4g} * rate)^s + floor up to its steps, at "
                  "delta {:g}. The error is the root mean square residual, which starts at {:.3g}.",
                  rate, settings.delta, result.initial_error));
  answer.notes.emplace_back(
      result.leave_one_out
          ? "The actual test error is the leave-one-out error of the fully trained wide network."
          : "The Gram matrix is singular, so there is no leave-one-out error to compare with.");
  if (result.target_scale < 1) {
    answer.notes.push_back(std::format("The target is multiplied by {:.4g}, to keep it within 1.",
                                       result.target_scale));
  }
  if (result.measured_points < result.samples) {
    answer.notes.push_back(
        std::format("The second table's measurements use the first {} (--dense-limit).",
                    io::counted(result.measured_points, "point")));
  }
  answer.json.update({{"samples", result.samples},
                      {"width", result.width},
                      {"delta", settings.delta},
                      {"learning_rate", rate},
                      {"proven", result.proven && rate <= 1},
                      {"target_scale", result.target_scale},
                      {"initial_error", result.initial_error},
                      {"measured_points", result.measured_points}});
}

Answer run_bounds(const Options& given) {
  BoundsOptions settings{.top = given.top,
                         .learning_rate = given.learning.learning_rate,
                         .steps = given.learning.steps};
  take(settings.delta, given.delta);
  take(settings.tolerance, given.learning.tolerance);
  take(settings.dense_limit, given.dense_limit);
  const Options options = with_defaults(given, settings);
  Answer answer;
  const Problem problem = load_problem(options, true, answer);
  std::optional<SphereData> sphere = sphere_data(problem, options.data, answer);
  if (sphere && (!sphere->target.uniform || options.top)) sphere.reset();
  if (!sphere) {
    refuse_flags(options, {"--degree"},
                 "needs uniform points on a sphere, and no --top; give --top alone");
    answer.notes.emplace_back("The eigenvalues of G/n stand in for the operator's.");
  }
  const Terminal terminal(options);
  const Bounds result =
      bounds(problem.network, problem.x, problem.y, sphere, settings, terminal.execution());
  add_notes(result, settings, answer);
  Statement(result, settings, answer).write();
  answer.charts.push_back(bounds_chart(result));
  return answer;
}

}  // namespace

Command bounds_command() {
  return {"bounds",
          "What do the theorems guarantee?",
          {"--sphere 3 --degree 2", "--sphere 5 --samples 1e7 --width 4000 --delta 0.01",
           "wine.csv --label quality --scale unit"},
          declare_bounds,
          run_bounds};
}

}  // namespace tangentia::cli
