#include <cmath>
#include <format>
#include <ranges>

#include "commands.hpp"
#include "forecast_answer.hpp"
#include "io/text.hpp"
#include "tangentia/tune.hpp"
#include "training.hpp"

namespace tangentia::cli {
namespace {

constexpr std::array kTunable{
    "--fourier-scale", "--fourier-features", "--positional", "--omega",      "--depth",
    "--width",         "--bias-std",         "--weight-std", "--activation", "--bias"};
constexpr std::size_t kMostCandidates = 10'000;
constexpr double kDefaultHoldout = 0.2;

void declare_tune(FlagList& list, Options& options) {
  add_forecast_flags(list, options, "1e6");
  add_trust_flag(list, options);
  for (Flag& flag : list) {
    if (flag.name == "--tolerance") flag.heading.clear();
    if (std::ranges::count(kTunable, flag.name) == 0) continue;
    flag.kind += ",...";
    flag.store = [](const std::string& /*kept in `given`*/) {};
  }
}

struct Setting {
  NetworkSettings flags;
  Json values = Json::object();
  std::vector<std::string> words;  // One for each flag that has several values.
};

struct Settings {
  std::vector<std::string> varied;
  std::vector<Setting> all;
};

void set(Setting& setting, const std::string& name, const std::string& value) {
  FlagList list;
  add_network_flags(list, setting.flags);
  try {
    std::ranges::find(list, name, &Flag::name)->store(value);
  } catch (const std::invalid_argument& error) {
    io::refuse("{}: {}", name, error.what());
  }
  std::string key = name.substr(2);
  std::ranges::replace(key, '-', '_');
  const std::optional<double> number = io::parse_number(value);
  setting.values[key] = io::parse_whole_number(value) ? Json(parse_count(value))
                        : number                      ? Json(*number)
                                                      : Json(value);
}

Settings combinations(const Options& options) {
  Settings settings{.all = {{options.network}}};
  for (const std::string name : kTunable) {
    if (!options.given.contains(name)) continue;
    const std::vector<std::string_view> values = io::split(options.given.at(name).back(), ", ");
    if (values.empty() || values.size() * settings.all.size() > kMostCandidates)
      io::refuse("{}: there must be 1 to {} candidates", name, kMostCandidates);
    if (values.size() > 1) settings.varied.push_back(name);
    std::vector<Setting> extended;
    for (const Setting& setting : settings.all) {
      for (const std::string_view value : values) {
        set(extended.emplace_back(setting), name, std::string(value));
        if (values.size() > 1) extended.back().words.emplace_back(value);
      }
    }
    settings.all = std::move(extended);
  }
  const auto is_leaky = [](const Setting& setting) {
    return setting.flags.activation == Activation::leaky_relu;
  };
  if (std::ranges::any_of(settings.all, is_leaky)) {
    for (Setting& setting : settings.all) {
      if (!is_leaky(setting)) setting.flags.leak.reset();
    }
  }
  if (settings.varied.empty())
    io::refuse(
        "there is nothing to choose from; list candidates, such as --fourier-scale 1,3,10 or "
        "--depth 1,2,3");
  return settings;
}

std::string as_flags(const Settings& settings, const Setting& setting) {
  std::vector<std::string> parts;
  for (const auto& [flag, word] : std::views::zip(settings.varied, setting.words))
    parts.push_back(std::format("{} {}", flag, word));
  return io::joined(parts, " ");
}

// `mean_square` is the test target's, if that is an image.
void add_candidate(const Forecast& forecast, const Setting& setting,
                   std::optional<double> mean_square, Answer& answer) {
  const std::optional<TestPoint>& best = forecast.best;
  Json json{{"settings", setting.values},
            {"test_residual", best ? Json(best->residual) : Json()},
            {"learning_rate", forecast.learning_rate},
            {"resolved_steps", forecast.tested_steps}};
  json.update(outlook_json(forecast));
  auto& row = answer.tables[0].rows.emplace_back(setting.words);
  row.push_back(best ? std::format("{:#.4g}", best->residual) : "unstable");
  if (best && mean_square) {
    const double decibels = -10 * std::log10(std::pow(best->residual, 2) * *mean_square);
    json["psnr"] = decibels;
    row.push_back(std::format("{:.2f}", decibels));
  }
  if (best) {
    row.insert(row.end(), {io::with_commas(best->step),
                           forecast.trust ? io::with_commas(forecast.trust->steps) : "-",
                           std::format("{:.4g}", forecast.learning_rate)});
  }
  answer.json["candidates"].push_back(json);
}

Answer run_tune(const Options& given) {
  if (given.kernel.kind == KernelKind::precomputed)
    io::refuse("a precomputed kernel has no settings to tune");
  refuse_flags(given, {"--tolerance"},
               "plays no part in the ranking, which is by the test residual");
  const Settings settings = combinations(given);
  Options options = given;
  options.network = settings.all[0].flags;
  options.data.default_holdout = kDefaultHoldout;
  ForecastOptions learning = forecast_options(options);
  const auto network_of = [](const Setting& setting) {
    return make_network(setting.flags).network;
  };
  const auto networks =
      settings.all | std::views::transform(network_of) | std::ranges::to<std::vector>();
  Answer answer;
  const Problem problem = load_problem(options, true, answer);
  learning.test_x = problem.test_x;
  learning.test_y = problem.test_y;
  const Terminal terminal(options);
  const Stopwatch stopwatch;
  const std::vector<Candidate> ranked =
      tune(networks, problem.x, problem.y, learning, terminal.execution());
  answer.json["seconds"] = stopwatch.seconds();

  const Forecast& winner = ranked[0].forecast;
  const Setting& chosen = settings.all[ranked[0].network];
  answer.notes.back() = network_note(make_network(chosen.flags)) + " That is the best candidate.";
  answer.lines.push_back(
      winner.best ? std::format("The best is {}, with a test residual of {:.4g} after {}.",
                                as_flags(settings, chosen), winner.best->residual,
                                io::counted(winner.best->step, "step"))
                  : "Every candidate is unstable at this learning rate; leave it out, to give each "
                    "its own.");
  if (const std::optional<TestPoint>& second = ranked[1].forecast.best;
      winner.best && second && second->residual - winner.best->residual <= learning.accuracy) {
    answer.lines.push_back(std::format("{} is as good, to within the accuracy.",
                                       as_flags(settings, settings.all[ranked[1].network])));
  }
  describe_trust(winner, learning, answer);
  const auto cut = std::ranges::count_if(ranked, [&](const Candidate& one) {
    return one.forecast.best && one.forecast.tested_steps < learning.steps;
  });
  if (cut > 0)
    answer.lines.push_back(
        std::format("{} could not be resolved to the last step, and may do better.",
                    io::counted(cut, "candidate")));

  TextTable& table = answer.tables.emplace_back();
  for (const std::string& name : settings.varied) table.headings.push_back(name.substr(2));
  table.headings.insert(table.headings.end(),
                        {"test residual", "best step", "trusted steps", "learning rate"});
  const bool image = problem.grid_rows > 1 && !problem.target_scaler;
  if (image) table.headings.insert(table.headings.end() - 3, "PSNR");
  const double mean_square =
      std::pow(norm(problem.test_y), 2) / static_cast<double>(problem.test_y.size());
  std::vector<std::string> labels;
  for (const Candidate& candidate : ranked) {
    add_candidate(candidate.forecast, settings.all[candidate.network],
                  image ? std::optional(mean_square) : std::nullopt, answer);
    labels.push_back(as_flags(settings, settings.all[candidate.network]));
  }
  answer.charts.push_back(tuning_chart(ranked, labels));
  return answer;
}

}  // namespace

Command tune_command() {
  return {"tune",
          "Which setting learns best within my budget?",
          {"photo.png --fourier-scale 1,3,10,30 --steps 2000",
           "wine.csv --depth 1,2,4 --bias-std 0.1,1"},
          declare_tune,
          run_tune};
}

}  // namespace tangentia::cli
