#include <cmath>

#include "workflow/forecast_fields.hpp"
#include "workflow/real_words.hpp"
#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

constexpr std::size_t kMostCandidates = 10'000;
// JSON would be long with each candidate's whole forecast.
constexpr std::array kListedFields{"settings",  "test_residual", "learning_rate", "resolved_steps",
                                   "best_step", "best",          "trusted_steps", "trust",
                                   "psnr",      "real"};

struct Setting {
  Given network;
  Record chosen{};
  std::vector<std::string> words{};  // One for each option that has several values.
  std::string label{};
};

std::vector<Setting> combinations(const Request& request, const Record& candidates) {
  std::vector<Setting> all{{request.net.settings}};
  for (const auto& [name, listed] : std::views::zip(candidates.names, candidates.values)) {
    const List& values = listed.as<List>();
    if (values.empty() || values.size() * all.size() > kMostCandidates)
      refuse("{}: there must be 1 to {} candidates", flag_of(name), kMostCandidates);
    if (name == "net") refuse("the candidates must be of one family");
    for (const Setting& setting : std::exchange(all, {})) {
      for (const Value& value : values) {
        Setting& next = all.emplace_back(setting);
        next.network.set(name, value);
        next.chosen.set(name, value);
        if (values.size() == 1) continue;
        next.words.push_back(value.text());
        if (!next.label.empty()) next.label += request.is_command ? " " : ", ";
        next.label += (request.is_command ? flag_of(name) + " " : name + "=") + value.text();
      }
    }
  }
  const auto is_leaky = [](const Setting& setting) {
    return setting.network.get<Activation>("activation") == Activation::leaky_relu;
  };
  if (std::ranges::any_of(all, is_leaky)) {
    for (Setting& setting : all) {
      if (!is_leaky(setting)) setting.network.set("leak", {});
    }
  }
  if (all.size() == 1) all[0].label = "the only candidate";
  return all;
}

struct CandidateResult {
  Record settings;
  Index position = 0;
  std::optional<double> psnr;
};

const FieldTable<CandidateResult>& candidate_fields() {
  using R = CandidateResult;
  static const FieldTable<R> fields{
      {"settings", &R::settings, "Its value of each setting that was listed"},
      {"position", &R::position, "Among all combinations, from 0", Shown::as_array},
      {"psnr", &R::psnr, "Of an image's test pixels at the stop that it is ranked by, in dB",
       Shown::if_present}};
  return fields;
}

struct TuningResult {
  List candidates;
  double seconds = 0;
};

const FieldTable<TuningResult>& tuning_fields() {
  using R = TuningResult;
  static const FieldTable<R> fields{
      {"seconds", &R::seconds, "The time taken"},
      {"candidates", &R::candidates, "The best first", Shown::always, "list[Candidate]"}};
  return fields;
}

bool is_photograph(const Problem& problem) {
  return problem.grid_rows > 1 && !problem.target_scaler;
}

double psnr_of(const TestPoint& best, MatrixView test_y) {
  return -20 * std::log10(best.residual * norm(test_y) / std::sqrt(test_y.rows() * test_y.cols()));
}

bool is_followed(const Forecast& forecast) {
  return forecast.real && forecast.real->method != RealMethod::linear;
}

const char* source_of(const Forecast& forecast) {
  const std::optional<RealForecast>& real = forecast.real;
  if (!real || !is_followed(forecast)) return "kernel";
  return real->best && real->best->step > real->followed_steps ? "estimate" : "real network";
}

// Adds its row to the table.
Part describe_candidate(const Request& request, const Candidate& candidate, const Setting& setting,
                        const ForecastOptions& learning, TextTable& table) {
  const Forecast& forecast = candidate.forecast;
  const std::optional<TestPoint> best = ranking_point(forecast);
  CandidateResult own{setting.chosen, candidate.network};
  auto& row = table.emplace_back(setting.words);
  const bool diverges = forecast.real && forecast.real->diverged_at;
  row.push_back(best ? std::format("{:#.4g}", best->residual) : diverges ? "diverges" : "unknown");
  const Part answer = std::make_shared<Answer>();
  answer->lines = {std::format("Test residual {} for {}.", row.back(), setting.label)};
  if (is_photograph(request.problem)) {
    if (best) own.psnr = psnr_of(*best, request.problem.test_y);
    row.push_back(own.psnr ? std::format("{:.2f}", *own.psnr) : "-");
  }
  row.insert(row.end(), {best ? with_commas(best->step) : "-", source_of(forecast),
                         std::format("{:.4g}", forecast.learning_rate)});
  ForecastResult result{forecast, learning.tolerance, learning.accuracy};
  result.resolved_steps = forecast.tested_steps;
  add_fields(candidate_fields(), own, request, *answer);
  if (result.real) result.real_lines = describe_real(*result.real, learning);
  add_forecast_fields(result, request, *answer);
  if (request.is_command) {
    const Record all = std::exchange(answer->fields, {});
    for (const char* name : kListedFields) {
      if (std::ranges::contains(all.names, name)) answer->fields.set(name, all[name]);
    }
  } else {
    answer->charts = {curve_chart(&forecast, nullptr), energy_chart(forecast)};
  }
  return answer;
}

void describe_ranking(const std::vector<Candidate>& ranked, const std::vector<std::string>& labels,
                      const ForecastOptions& learning, Answer& answer) {
  const std::optional<TestPoint> best = ranking_point(ranked[0].forecast);
  answer.lines.push_back(
      best ? std::format("The best is {}, with a test residual of {:.4g} after {}.", labels[0],
                         best->residual, counted(best->step, "step"))
           : "No candidate is seen to train at this learning rate; leave it out, to give each its "
             "own.");
  if (const auto second = ranked.size() > 1 ? ranking_point(ranked[1].forecast) : std::nullopt;
      best && second && std::abs(second->residual - best->residual) <= learning.accuracy) {
    answer.lines.push_back(std::format("{} is as good, to within the accuracy.", labels[1]));
  }
  double needed = 0;
  bool ran_out = false;
  for (const Candidate& candidate : ranked) {
    const std::optional<RealForecast>& real = candidate.forecast.real;
    if (!real) continue;
    needed += real->effort_needed.value_or(real->effort);
    ran_out |= real->limit == RealLimit::effort;
  }
  if (ran_out) {
    answer.lines.push_back(std::format(
        "Not every real network was followed to its best stop; --effort {:g} should finish.",
        std::ceil(std::max(needed, 2 * learning.effort))));
  }
  const auto skipped =
      std::ranges::count_if(ranked, [](const Candidate& one) { return !one.forecast.real; });
  if (is_followed(ranked[0].forecast) && skipped > 0) {
    answer.lines.push_back(std::format(
        "{} off the shortlist {} only the kernel's score, which does not compare with the others.",
        counted(skipped, "candidate"), skipped > 1 ? "have" : "has"));
  }
  if (!is_followed(ranked[0].forecast))
    answer.lines.emplace_back("The ranking is that of the kernels, not of the real networks.");
  const auto cut = std::ranges::count_if(ranked, [&](const Candidate& one) {
    return one.forecast.best && one.forecast.tested_steps < learning.steps;
  });
  if (cut > 0)
    answer.lines.push_back(
        std::format("{} could not be resolved to the last step, and may do better.",
                    counted(cut, "candidate")));
}

}  // namespace

Interface tune_interface() {
  return Interface(
      hiding(forecast_table("1e6"), {"tolerance"}) + trust_table() +
          keywords_only(curve_table() + OptionTable{{"snapshots", Type::counts, "As in forecast"}}),
      tuning_fields(), data_fields());
}

Interface candidate_interface() { return Interface({}, candidate_fields(), forecast_fields()); }

Answer run_tune(const Request& request, const Record& candidates) {
  const Problem& problem = request.problem;
  if (request.given.get<KernelKind>("kernel") == KernelKind::precomputed || problem.gram != nullptr)
    refuse("a precomputed kernel has no settings to tune");
  request.given.refuse_any({"tolerance"},
                           "plays no part in the ranking, which is by the test residual");
  const std::vector<Setting> settings = combinations(request, candidates);
  std::vector<Net> nets;
  std::vector<Network> networks;
  networks.reserve(settings.size());
  for (const Setting& setting : settings)
    networks.push_back(nets.emplace_back(make_net(setting.network)).network);
  const ForecastOptions learning = forecast_options(request.with(nets[0]));
  const Stopwatch stopwatch;
  const std::vector<Candidate> ranked =
      tune(networks, problem.x, problem.y, learning, request.execution);
  TuningResult result{.seconds = stopwatch.seconds()};

  Answer answer = begin_answer(request.with(nets[ranked[0].network]));
  answer.notes.back() += " That is the best candidate.";
  TextTable& table = answer.tables.emplace_back(1);
  for (const auto& [name, values] : std::views::zip(candidates.names, candidates.values)) {
    if (values.as<List>().size() > 1)
      table[0].push_back(request.is_command ? flag_of(name).substr(2) : name);
  }
  table[0].insert(table[0].end(), {"test residual", "best step", "from", "learning rate"});
  if (is_photograph(problem)) table[0].insert(table[0].end() - 3, "PSNR");
  std::vector<std::string> labels;
  for (const Candidate& candidate : ranked) {
    const Setting& setting = settings[candidate.network];
    result.candidates.emplace_back(
        describe_candidate(request, candidate, setting, learning, table));
    labels.push_back(setting.label);
  }
  describe_ranking(ranked, labels, learning, answer);
  answer.charts.push_back(tuning_chart(ranked, labels));
  add_fields(tuning_fields(), result, request, answer);
  return answer;
}

}  // namespace tangentia::workflow
