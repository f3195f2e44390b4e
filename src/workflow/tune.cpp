#include <cmath>
#include <map>

#include "core/require.hpp"
#include "workflow/forecast_fields.hpp"
#include "workflow/headlines.hpp"
#include "workflow/real_words.hpp"
#include "workflow/rule_words.hpp"
#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

constexpr std::size_t kMostCandidates = 10'000;
// JSON would be long with each candidate's whole forecast.
constexpr std::array kListedFields{
    "settings",  "test_residual", "learning_rate",     "resolved_steps",
    "best_step", "best",          "trusted_steps",     "trust",
    "psnr",      "real",          "steps_to_tolerance"};

constexpr std::array kTunedTraining{"learning_rate", "batch_size"};

struct Setting {
  Given network;
  Trial trial{};
  Record chosen{};
  std::vector<std::string> words{};  // One for each option that has several values.
  std::string label{};
};

bool is_given(const Request& request) {
  return request.problem.own_model != nullptr || !request.net.network.weights.empty();
}

std::vector<Setting> combinations(const Request& request, const Record& candidates) {
  std::vector<Setting> all{{request.net.settings}};
  for (const auto& [name, listed] : std::views::zip(candidates.names, candidates.values)) {
    const List& values = listed.as<List>();
    if (values.empty() || values.size() * all.size() > kMostCandidates)
      refuse("{}: there must be 1 to {} candidates", flag_of(name), kMostCandidates);
    if (request.given.has(name)) refuse("{} is given twice", flag_of(name));
    if (request.problem.terms > 0 && name == "batch_size")
      refuse("--batch-size is not for a loss with terms");
    if (is_given(request) && !std::ranges::contains(kTunedTraining, name) && name != kRivals)
      refuse("a model with given weights has no {} to tune", flag_of(name));
    if (name == "net") refuse("the candidates must be of one family");
    for (const Setting& setting : std::exchange(all, {})) {
      for (const auto [position, value] : std::views::enumerate(values)) {
        Setting& next = all.emplace_back(setting);
        Given own;
        own.set(name, value);
        own.take("learning_rate", next.trial.learning_rate);
        own.take("batch_size", next.trial.batch_size);
        if (!std::ranges::contains(kTunedTraining, name)) next.network.set(name, value);
        if (name == kRivals) next.trial.network = position;
        next.chosen.set(name, value);
        if (values.size() == 1) continue;
        next.words.push_back(value.text());
        if (!next.label.empty()) next.label += request.is_command ? " " : ", ";
        if (name != kRivals) next.label += request.is_command ? flag_of(name) + " " : name + "=";
        next.label += value.text();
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

// Each network once, however many ways it is trained. Sets the trials' positions.
std::vector<Net> distinct_nets(std::vector<Setting>& settings) {
  std::vector<Net> nets;
  std::map<std::vector<std::string>, Index> positions;
  for (Setting& setting : settings) {
    std::vector<std::string> key;
    for (const auto& [name, value] : std::views::zip(setting.chosen.names, setting.chosen.values)) {
      if (!std::ranges::contains(kTunedTraining, name)) key.push_back(value.text());
    }
    const auto [entry, is_new] = positions.emplace(key, std::ssize(nets));
    if (is_new) nets.push_back(make_net(setting.network));
    setting.trial.network = entry->second;
  }
  return nets;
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
  std::optional<Matrix> predictions{};
};

const FieldTable<TuningResult>& tuning_fields() {
  using R = TuningResult;
  static const FieldTable<R> fields{
      {"seconds", &R::seconds, "The time taken"},
      {"candidates", &R::candidates, "The best first", Shown::always, "list[Candidate]"},
      {"predictions", &R::predictions,
       "The best real network's outputs at its best stop, on the training points and then the test "
       "points",
       Shown::as_array}};
  return fields;
}

const char* score_name(const Problem& problem) {
  return problem.has_test() ? "test residual" : "residual";
}

std::string source_of(const Forecast& forecast) {
  const std::optional<RealForecast>& real = forecast.real;
  if (!real || !is_followed(forecast))
    return forecast.status == ForecastStatus::none ? "not run" : "kernel";
  if (real->steps_to_tolerance && real->limit != RealLimit::none) return "estimate";
  if (real->method == RealMethod::scaled) return "another run";
  if (real->best && real->best->step > real->followed_steps) return "estimate";
  return real->limit == RealLimit::effort ? "first " + counted(real->followed_steps, "step")
                                          : "real network";
}

bool diverges(const Forecast& forecast) { return forecast.real && forecast.real->diverged_at; }

// Adds the steps and the epochs to the row.
std::string describe_pace(const Forecast& forecast, const std::string& label,
                          const ForecastOptions& learning, std::vector<std::string>& row) {
  const std::optional<Index> steps =
      forecast.real ? forecast.real->steps_to_tolerance : forecast.steps_to_tolerance;
  if (!steps) {
    row.insert(row.end(), {diverges(forecast) ? "diverges" : "unknown", "-"});
    return std::format("With {}, the loss is not seen to fall to {:g}.", label,
                       learning.target_loss);
  }
  const std::string epochs = epochs_of(*steps, forecast.epoch_steps);
  row.insert(row.end(), {with_commas(*steps), epochs.substr(0, epochs.find(' '))});
  std::string range;
  if (const auto& real = forecast.real; real && real->interval.lower != real->interval.upper) {
    range =
        std::format("{} {}; ", with_commas(real->interval.lower),
                    real->interval.upper ? "to " + with_commas(*real->interval.upper) : "or more");
  }
  return std::format("With {}, the loss falls to {:g} after {}{} ({}{}).", label,
                     learning.target_loss, range.empty() ? "" : "about ", counted(*steps, "step"),
                     range, epochs);
}

// Adds its row to the table.
Part describe_candidate(const Request& request, const Candidate& candidate, const Setting& setting,
                        const ForecastOptions& learning, TextTable& table) {
  const Forecast& forecast = candidate.forecast;
  const std::optional<TestPoint> best = ranking_point(forecast);
  CandidateResult own{setting.chosen, candidate.trial};
  auto& row = table.emplace_back(setting.words);
  const Part answer = std::make_shared<Answer>();
  if (learning.target_loss > 0) {
    answer->lines = {describe_pace(forecast, setting.label, learning, row)};
  } else {
    row.push_back(best                 ? std::format("{:#.4g}", best->residual)
                  : diverges(forecast) ? "diverges"
                                       : "unknown");
    answer->lines = {std::format("The {} is {} for {}.", score_name(request.problem), row.back(),
                                 setting.label)};
    if (is_photograph(request.problem)) {
      if (best) own.psnr = psnr_of(best->residual, request.problem);
      row.push_back(own.psnr ? std::format("{:.2f}", *own.psnr) : "-");
    }
    row.push_back(best ? with_commas(best->step) : "-");
  }
  if (row[setting.words.size()] == "diverges")
    answer->lines = {std::format("With {}, training diverges.", setting.label)};
  row.insert(row.end(), {source_of(forecast), std::format("{:.4g}", forecast.learning_rate)});
  ForecastResult result{forecast, learning.tolerance, learning.accuracy};
  if (learning.target_loss == 0) result.resolved_steps = forecast.tested_steps;
  add_fields(candidate_fields(), own, request, *answer);
  if (result.real) result.real_lines = describe_real(*result.real, result.epoch_steps, learning);
  add_forecast_fields(result, request, *answer);
  if (request.is_command) {
    const Record all = std::exchange(answer->fields, {});
    for (const char* name : kListedFields) {
      if (std::ranges::contains(all.names, name)) answer->fields.set(name, all[name]);
    }
  } else {
    answer->charts = forecast_charts(forecast);
  }
  return answer;
}

std::string describe_winner(const Forecast& winner, const std::string& label,
                            const Problem& problem) {
  const std::optional<TestPoint> best = ranking_point(winner);
  const std::optional<RealForecast>& real = winner.real;
  if (!best && winner.status != ForecastStatus::none)
    return "No candidate is seen to train at this learning rate; leave it out, to give each its "
           "own.";
  if (!best)
    return real && real->diverged_at ? "Every candidate diverges; lower the learning rate."
                                     : "No candidate could be trained here.";
  const std::string score = std::format("{} of {:.4g} after {}", score_name(problem),
                                        best->residual, counted(best->step, "step"));
  if (!real || !real->predicted || best->step <= real->followed_steps)
    return std::format("The best is {}, with a {}.", label, score);
  return std::format(
      "The best is {}, with an estimated {}; it was trained to {:.4g} after {}, which its outputs "
      "show.",
      label, score, real->predicted->residual, counted(real->predicted->step, "step"));
}

// What kept the real networks from their best stops.
std::optional<std::string> describe_tuning_limit(const std::vector<Candidate>& ranked,
                                                 double effort) {
  double needed = 0;
  RealLimit limit = RealLimit::none;
  for (const Candidate& candidate : ranked) {
    const std::optional<RealForecast>& real = candidate.forecast.real;
    if (!real) continue;
    needed += real->effort_needed.value_or(real->effort);
    if (real->limit != RealLimit::steps || (real->steps_to_tolerance && !real->best))
      limit = std::max(limit, real->limit);
  }
  const std::string start = "Not every real network was followed far enough; ";
  switch (limit) {
    case RealLimit::steps: return start + "--steps raises that budget.";
    case RealLimit::effort:
      return start + std::format("--effort {:g} should finish all.",
                                 std::ceil(std::max(needed, 2 * effort)));
    case RealLimit::memory: return start + "that needs more --memory.";
    case RealLimit::cancelled: return start + "the tuning was interrupted.";
    default: return std::nullopt;
  }
}

void add_winner(const std::vector<std::string>& labels, std::string_view praise, Answer& answer) {
  if (labels.size() > 1)
    answer.headlines.emplace_back(labels[0],
                                  std::format("is the {} of {} candidates", praise, labels.size()));
}

void describe_ranking(const std::vector<Candidate>& ranked, const std::vector<std::string>& labels,
                      const Problem& problem, const ForecastOptions& learning, Answer& answer) {
  const bool is_adam = learning.optimizer == Optimizer::adam;
  const std::optional<TestPoint> best = ranking_point(ranked[0].forecast);
  answer.lines.push_back(describe_winner(ranked[0].forecast, labels[0], problem));
  if (best) {
    add_winner(labels, "best", answer);
    add_score(problem, best->residual, best->accuracy,
              std::format("of {} after {}",
                          is_followed(ranked[0].forecast) ? "the network" : "its kernel",
                          counted(best->step, "step")),
              answer);
  }
  if (const auto second = ranked.size() > 1 ? ranking_point(ranked[1].forecast) : std::nullopt;
      best && second && std::abs(second->residual - best->residual) <= learning.accuracy) {
    answer.lines.push_back(
        std::format("{} is as good, to within {:g}.", labels[1], learning.accuracy));
  }
  const auto skipped =
      std::ranges::count_if(ranked, [](const Candidate& one) { return !one.forecast.real; });
  if (is_followed(ranked[0].forecast) && skipped > 0) {
    answer.lines.push_back(std::format(
        "{} off the shortlist {} {}.", counted(skipped, "candidate"), skipped > 1 ? "have" : "has",
        is_adam ? "no score" : "only the kernel's score, which does not compare with the others"));
  }
  if (!is_followed(ranked[0].forecast) && !is_adam)
    answer.lines.emplace_back("The ranking is that of the kernels, not of the real networks.");
  if (const auto limit = describe_tuning_limit(ranked, learning.effort))
    answer.lines.push_back(*limit);
  const auto cut = std::ranges::count_if(ranked, [&](const Candidate& one) {
    return one.forecast.best && one.forecast.tested_steps < learning.steps;
  });
  if (cut > 0)
    answer.notes.push_back(
        std::format("The kernel of {} could not be resolved to the last step, and may do better.",
                    counted(cut, "candidate")));
}

}  // namespace

Interface tune_interface() {
  return Interface(
      hiding(forecast_table("1e6"), {"tolerance"}) + trust_table() +
          keywords_only(curve_table() + OptionTable{{"snapshots", Type::counts, "As in forecast"}}),
      tuning_fields(), data_fields());
}

const OptionTable& tunable_table() {
  static const OptionTable table = [] {
    OptionTable training = forecast_table("");
    std::erase_if(training, [](const Option& option) {
      return !std::ranges::contains(kTunedTraining, option.name);
    });
    return network_table() + training;
  }();
  return table;
}

Interface candidate_interface() { return Interface({}, candidate_fields(), forecast_fields()); }

Answer run_tune(const Request& request, const Record& candidates) {
  const Problem& problem = request.problem;
  if (request.given.get<KernelKind>("kernel") == KernelKind::precomputed || problem.gram != nullptr)
    refuse("a precomputed kernel has no settings to tune");
  request.given.refuse_any(
      {"tolerance"},
      "plays no part in the ranking, which is by the test residual or by --target-loss");
  const bool is_for_goal = request.given.get<double>("target_loss") > 0;
  std::vector<Setting> settings = combinations(request, candidates);
  const DifferentiableModel* const model = problem.own_model;
  if (model != nullptr) require_labels(problem.y, problem.points());
  const std::vector<Net> nets =
      is_given(request) ? std::vector{request.net} : distinct_nets(settings);
  const auto networks =
      nets | std::views::transform(&Net::network) | std::ranges::to<std::vector>();
  const auto trials =
      settings | std::views::transform(&Setting::trial) | std::ranges::to<std::vector>();
  ForecastOptions learning = forecast_options(request.with(nets[0]));
  announce_kernel(request, networks);
  // Under Adam nothing but training tells the candidates apart, so a budget of steps sets the
  // effort.
  if (model == nullptr && !networks[0].convolution && !is_for_goal &&
      learning.optimizer == Optimizer::adam && request.given.has("steps") &&
      !request.given.has("effort")) {
    const double needed =
        std::ceil(racing_effort(networks, trials, problem.x, problem.y, learning));
    if (needed > learning.effort)
      request.say(std::format("Racing {} with --effort {:g}.",
                              counted(std::ssize(trials), "candidate"), needed));
    learning.effort = std::max(learning.effort, needed);
  }
  const Stopwatch stopwatch;
  std::vector<Candidate> ranked;
  bool is_cancelled = false;
  try {
    ranked = model != nullptr
                 ? tune(problem.rivals.empty() ? std::span(&model, 1) : problem.rivals, trials,
                        problem.y, learning, request.execution)
                 : tune(networks, trials, problem.x, problem.y, learning, request.execution);
  } catch (CancelledTuning& partial) {
    ranked = std::move(partial.ranked);
    is_cancelled = true;
  }
  TuningResult result{.seconds = stopwatch.seconds()};
  if (const auto& real = ranked[0].forecast.real;
      real && real->predictions.size() > 0 && !real->diverged_at && problem.terms == 0) {
    result.predictions = real->predictions;
    if (problem.target_scaler) problem.target_scaler->restore(result.predictions->view());
  }

  Answer answer = begin_answer(request.with(nets[model != nullptr ? 0 : ranked[0].network]));
  if (nets.size() > 1) answer.notes.back() += " That is the best candidate.";
  answer.cancelled = is_cancelled;
  TextTable& table = answer.tables.emplace_back(1);
  for (const auto& [name, values] : std::views::zip(candidates.names, candidates.values)) {
    if (values.as<List>().size() > 1)
      table[0].push_back(request.is_command ? flag_of(name).substr(2) : name);
  }
  table[0].insert(table[0].end(), {score_name(problem), "best step", "from", "learning rate"});
  if (is_for_goal) {
    std::ranges::copy(std::array{"steps", "epochs"}, table[0].end() - 4);
  } else if (is_photograph(problem)) {
    table[0].insert(table[0].end() - 3, "PSNR");
  }
  std::vector<std::string> labels;
  for (const Candidate& candidate : ranked) {
    const Setting& setting = settings[candidate.trial];
    result.candidates.emplace_back(
        describe_candidate(request, candidate, setting, learning, table));
    labels.push_back(setting.label);
  }
  if (std::ranges::contains(table[0], request.is_command ? "learning-rate" : "learning_rate")) {
    for (auto& row : table) row.pop_back();
  }
  if (is_for_goal) {
    answer.lines = result.candidates[0].as<Part>()->lines;
    if (const std::optional<double> epochs = ranking_epochs(ranked[0].forecast)) {
      answer.lines[0] += " No other is seen to take fewer epochs.";
      add_winner(labels, "fastest", answer);
      const std::optional<RealForecast>& real = ranked[0].forecast.real;
      const bool is_exact = !real || real->interval.lower == real->interval.upper;
      answer.headlines.emplace_back((is_exact ? "" : "≈") + epochs_of(*epochs),
                                    std::format("to a loss of {:g}", learning.target_loss));
    }
    if (!is_followed(ranked[0].forecast))
      answer.lines.emplace_back("The ranking is that of the kernels, not of the real networks.");
    if (const auto limit = describe_tuning_limit(ranked, learning.effort))
      answer.lines.push_back(*limit);
  } else {
    describe_ranking(ranked, labels, problem, learning, answer);
  }
  if (answer.headlines.empty()) answer.headlines = {{"None", "of the candidates has an answer"}};
  answer.charts.push_back(tuning_chart(ranked, labels));
  if (result.predictions && is_photograph(problem) && request.wants_charts) {
    const Matrix pixels =
        problem.has_test() ? stacked(Matrix(problem.y), Matrix(problem.test_y)) : Matrix(problem.y);
    answer.charts.push_back(image_chart("The best network's picture",
                                        problem.in_file_order(*result.predictions),
                                        problem.grid_rows));
    answer.charts.push_back(
        image_chart("The image", problem.in_file_order(pixels), problem.grid_rows));
  }
  add_fields(tuning_fields(), result, request, answer);
  return answer;
}

}  // namespace tangentia::workflow
