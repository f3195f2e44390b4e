#include <cmath>
#include <map>

#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

struct BoundsResult : Bounds {
  double delta = 0;
  std::map<std::string, Record> parts{};  // What is said of each theorem.

  [[nodiscard]] bool is_proven() const { return proven && forecast.learning_rate <= 1; }
};

std::string number(std::optional<double> value) {
  if (!value) return "-";
  return std::isfinite(*value) ? std::format("{:.3g}", *value) : "infinite";
}

class Statement {
 public:
  Statement(BoundsResult& result, const BoundsOptions& settings, Answer& answer)
      : result_(result), settings_(settings), answer_(answer) {}

  void write() {
    add_guarantees();
    add_others();
    answer_.tables = {guarantees_, others_};
    answer_.headlines = {
        {std::format("{} of {}", vacuous_, count_), "bounds are vacuous"},
        {number(result_.cut.min_samples(settings_.delta)), "points that Theorem 4 needs"},
        {number(result_.theorem_4.min_width), "units that it needs"}};
    answer_.lines.insert(answer_.lines.begin(),
                         std::format("At {} and width {}, {} of the {} bounds are vacuous.",
                                     counted(result_.samples, "point"), with_commas(result_.width),
                                     vacuous_, count_));
  }

 private:
  [[nodiscard]] Record record_of(const Guarantee& guarantee) const {
    return {{"samples", guarantee.samples},
            {"rate", guarantee.rate},
            {"floor", guarantee.floor},
            {"steps", guarantee.steps},
            {"min_width", guarantee.min_width},
            {"forecast_error", guarantee.forecast},
            {"vacuous", !(guarantee.floor < result_.initial_error)}};
  }

  [[nodiscard]] Record cut_record() const {
    return {{"eigenvalue", result_.cut.eigenvalue},
            {"gap", result_.cut.gap},
            {"min_samples", result_.cut.min_samples(settings_.delta)}};
  }

  void add_row(const std::string& title, const Guarantee& guarantee, std::optional<double> samples,
               const std::string& verdict) {
    guarantees_.push_back({title, number(guarantee.rate), number(guarantee.floor),
                           number(guarantee.steps), number(guarantee.forecast), number(samples),
                           number(guarantee.min_width), verdict});
  }

  Record& add_guarantee(const char* key, const std::string& title, const Guarantee& guarantee,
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
            faults.empty() ? "holds" : joined(faults, ", "));
    Record& record = result_.parts[key] = record_of(guarantee);
    if (needs_samples) record.add_present(cut_record());
    record.add_present({{"enough_samples", enough_samples},
                        {"enough_width", enough_width},
                        {"fits_target", fits_target}});
    ++count_;
    vacuous_ += vacuous;
    return record;
  }

  void add_guarantees() {
    add_guarantee("theorem_3", "Theorem 3", result_.theorem_3, false, true);
    Record& fourth = add_guarantee("theorem_4", "Theorem 4", result_.theorem_4, true, true);
    fourth.set("kept", result_.kept);
    fourth.set("approximation_error", result_.approximation_error);
    add_guarantee("corollary_2", "Corollary 2", result_.corollary_2, true,
                  !(result_.approximation_error > 0));
    answer_.lines.push_back(std::format(
        "Theorem 4 keeps {}, down to {:.4g}; the gap to the next is {:.4g}. The target's sup-norm "
        "distance from their eigenspaces is {}.",
        counted(result_.kept, "distinct eigenvalue"), result_.cut.eigenvalue, result_.cut.gap,
        result_.approximation_error ? number(result_.approximation_error)
                                    : "unknown, and taken as 0"));
    if (!result_.corollary_3) return;
    const auto& [least, useful] = *result_.corollary_3;
    add_row("Corollary 3", least, least.samples, "vacuous at its least n");
    add_row("", useful, useful.samples,
            std::format("for polynomials of degree {}", settings_.degree));
    result_.parts["corollary_3"] = cut_record().add_present({{"degree", settings_.degree},
                                                             {"at_min_samples", record_of(least)},
                                                             {"at_floor_0.1", record_of(useful)}});
  }

  void add_other(const char* key, const std::string& title, std::optional<double> bound,
                 std::optional<double> actual, const std::string& meaning, bool vacuous,
                 Record record) {
    others_.push_back({title, number(bound), number(actual), meaning, vacuous ? "vacuous" : ""});
    record.set("vacuous", vacuous);
    result_.parts[key] = std::move(record);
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
               {"steps", result_.smallest_eigenvalue_steps},
               {"forecast_steps", expected.steps_to_tolerance}});
    add_other("basri_14", "Basri (14)", result_.generalization, result_.leave_one_out,
              "mean test error", result_.generalization >= result_.mean_label,
              {{"from_data", result_.generalization},
               {"from_frequencies", result_.generalization_by_frequency},
               {"leave_one_out", result_.leave_one_out},
               {"mean_label", result_.mean_label}});
    if (const std::optional<double> bound = result_.generalization_by_frequency) {
      others_.push_back({"", number(bound), "", "from frequencies",
                         *bound >= result_.mean_label ? "vacuous" : ""});
    }
  }

  BoundsResult& result_;
  const BoundsOptions& settings_;
  Answer& answer_;
  TextTable guarantees_{
      {"Su-Yang", "rate", "floor", "steps", "forecast", "needs n", "needs m", "verdict"}};
  TextTable others_{{"bound", "value", "actual", "of", "verdict"}};
  int count_ = 0;
  int vacuous_ = 0;
};

void add_notes(const BoundsResult& result, const BoundsOptions& settings, Answer& answer) {
  const double rate = result.forecast.learning_rate;
  if (!result.is_proven()) {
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
                    counted(result.measured_points, "point")));
  }
}

const FieldTable<BoundsResult>& bounds_fields() {
  using R = BoundsResult;
  const auto part = [](const char* key, const char* meaning) {
    return Field<R>(key, [key](R& r) { return r.parts.at(key); }, meaning);
  };
  static const FieldTable<R> fields{
      {"samples", &R::samples, "The theorems' n"},
      {"width", &R::width, "The theorems' m"},
      {"delta", &R::delta, "The probability of failure"},
      {"learning_rate", [](R& r) { return r.forecast.learning_rate; }, "That of the guarantees"},
      {"proven", &R::is_proven, "The theorems' assumptions hold; otherwise these are formulas"},
      {"target_scale", &R::target_scale, "The factor that keeps the target within 1"},
      {"initial_error", &R::initial_error, "The root mean square residual before training"},
      {"measured_points", &R::measured_points, "Those on which eigenvalues were measured"},
      {"min_samples", [](R& r) { return r.cut.min_samples(r.delta); },
       "The n that Theorem 4 needs"},
      {"approximation_error", &R::approximation_error, "The target's distance from what it keeps"},
      part("theorem_3", "A guarantee for any target"),
      part("theorem_4", "A guarantee for a target near the leading eigenspaces"),
      part("corollary_2", "A guarantee for a target within them"),
      {"corollary_3",
       [](R& r) { return r.corollary_3 ? std::optional(r.parts.at("corollary_3")) : std::nullopt; },
       "A guarantee for polynomials on a sphere"},
      part("theorem_2", "The distance of the eigenvalues from the operator's"),
      part("equation_8", "The steps that the smallest eigenvalue guarantees"),
      part("basri_14", "The bound on the mean test error")};
  return fields;
}

}  // namespace

Interface bounds_interface() {
  return Interface(
      under(
          "Theorems",
          {{"delta", Type::real, "The probability of failure [0.05]"},
           {"degree", Type::count, "On a sphere, keep the frequencies up to this [1]"},
           {"top", Type::count, "Elsewhere, keep this many eigenvalues [the best of the first 50]"},
           {"learning_rate", Type::real, "The step size [1, or half the stable limit]"},
           {"steps", Type::count, "The stopping time [that of Corollary 2]"},
           {"tolerance", Type::real, "The residual to count steps to [0.05]"},
           {"dense_limit", Type::count,
            "Measure eigenvalues on this many points at most [2000]"}}) +
          keywords_only(
              {{"samples", Type::count, "The theorems' n, if it is more than the points"}}),
      bounds_fields(), data_fields());
}

Answer run_bounds(const Request& request, Index degree) {
  const Given& given = request.given;
  BoundsOptions settings{.degree = degree};
  given.take("delta", settings.delta);
  given.take("degree", settings.degree);
  given.take("top", settings.top);
  given.take("learning_rate", settings.learning_rate);
  given.take("steps", settings.steps);
  given.take("tolerance", settings.tolerance);
  given.take("dense_limit", settings.dense_limit);
  given.take("samples", settings.samples);
  Answer answer = begin_answer(request);
  std::optional<SphereData> sphere = sphere_data(request, answer);
  if (sphere && (!sphere->target.uniform || settings.top)) sphere.reset();
  if (!sphere) {
    given.refuse_any({"degree"},
                     "needs uniform points on a sphere, and no --top; give --top alone");
    answer.notes.emplace_back("The eigenvalues of G/n stand in for the operator's.");
  }
  BoundsResult result{bounds(request.net.network, request.problem.x, request.problem.y, sphere,
                             settings, request.execution),
                      settings.delta};
  add_notes(result, settings, answer);
  Statement(result, settings, answer).write();
  answer.charts.push_back(bounds_chart(result));
  add_fields(bounds_fields(), result, request, answer);
  return answer;
}

}  // namespace tangentia::workflow
