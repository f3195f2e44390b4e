#include "dynamics/rule.hpp"
#include "workflow/forecast_words.hpp"
#include "workflow/frequency_words.hpp"
#include "workflow/function_chart.hpp"
#include "workflow/real_words.hpp"
#include "workflow/rule_words.hpp"
#include "workflow/settings.hpp"
#include "workflow/training.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

TextTable comparison_table(const Forecast& expected, const Training& trained, bool every_step) {
  std::vector<Curve> curves{expected.curve};
  TextTable table{{"step", "forecast", "trained"}};
  if (expected.real) {
    curves.push_back(expected.real->curve);
    table[0] = {"step", "kernel's forecast", "real forecast", "trained"};
  }
  if (expected.status == ForecastStatus::none) {
    curves.erase(curves.begin());
    table[0].erase(table[0].begin() + 1);
  }
  for (Curve& curve : curves) std::ranges::sort(curve, {}, &CurvePoint::step);
  for (const Reading& reading : trained.curve) {
    const bool is_end = reading.step + reading.step / 4 >= trained.steps;
    if (!every_step && !is_decade(reading.step) && !is_end) continue;
    auto& row = table.emplace_back(1, with_commas(reading.step));
    for (const Curve& curve : curves) {
      const auto found = std::ranges::equal_range(curve, reading.step, {}, &CurvePoint::step);
      row.push_back(found.empty() ? "" : shown_residual(found[0]));
    }
    row.push_back(std::format("{:#.3g}", reading.fit.residual));
  }
  return table;
}

std::vector<std::string> describe_agreement(const Agreement& agreement, const Forecast& expected,
                                            const Training& trained, const Network& network) {
  std::vector<std::string> lines;
  if (expected.status == ForecastStatus::none) return lines;
  if (agreement.ratio) {
    lines.push_back(std::format("Training took {:.3g} times the steps of the kernel's forecast.",
                                *agreement.ratio));
  }
  if (expected.status == ForecastStatus::unstable) {
    if (!agreement.follows) {
      lines.emplace_back(
          "It converged all the same, by leaving the linear regime: its kernel shrank.");
    }
  } else if (agreement.follows) {
    lines.emplace_back("The network follows the kernel's forecast.");
  } else {
    lines.push_back(
        std::format("Training parts from the kernel's forecast{}: {}.",
                    agreement.parted_at ? " by step " + with_commas(*agreement.parted_at) : "",
                    expected.epoch_steps > 1
                        ? "that is a mean over the orders of the batches, and for the linear regime"
                        : "the network leaves the linear regime"));
    if (!network.layers.empty())
      lines.append_range(
          describe_remedies(network, trained.last ? trained.last->distance : std::nullopt));
  }
  return lines;
}

void verify(const Request& request, TrainOptions settings, ForecastResult& expected,
            Answer& answer) {
  settings.learning_rate = expected.learning_rate;
  const std::optional<RealForecast>& real = expected.real;
  if (real && real->interval.upper && !request.given.has("steps")) {
    settings.steps = std::clamp(*real->interval.upper + *real->interval.upper / 4, settings.steps,
                                std::max(settings.steps, ForecastOptions{}.steps));
  }
  const std::optional<Index> end = real ? real->steps_to_tolerance : expected.steps_to_tolerance;
  settings.snapshots = charted_steps(request, end.value_or(settings.steps));
  Training trained = train_aloud(request, settings);
  const Agreement agreement = compare(expected, trained);
  if (expected.status != ForecastStatus::none) expected.agreement = agreement;
  std::vector<std::string> lines =
      describe_agreement(agreement, expected, trained, request.net.network);
  if (real) answer.notes.append_range(std::exchange(lines, {}));
  const std::optional<std::string> verdict =
      real ? compare_with_real(*real, trained) : std::nullopt;
  answer.tables.resize(std::max<std::size_t>(answer.tables.size(), 1));
  answer.tables[0] = comparison_table(expected, trained, !settings.at.empty());
  answer.charts.resize(std::max<std::size_t>(answer.charts.size(), 1));
  answer.charts[0] = curve_chart(&expected, &trained);
  add_function_chart(request.problem, trained.snapshots, "Your network", answer);

  Answer& run = *expected.trained.emplace(std::make_shared<Answer>());
  describe_training(request, std::move(trained), settings, run);
  lines.insert(lines.begin(), run.lines[0] + (verdict ? " " + *verdict : ""));
  answer.lines.insert_range(
      answer.lines.begin() + std::max<Index>(std::ssize(expected.real_lines), 1), lines);
  answer.headlines.push_back(run.headlines[0]);
  answer.notes.push_back(run.notes.back());
  answer.cancelled = run.cancelled;
}

// Says the kernel's answer, unless the real network's follows it at once.
Forecast forecast_aloud(const Request& request, ForecastOptions settings) {
  constexpr double kNoticeableSeconds = 0.3;
  std::string pending;
  Stopwatch waiting;
  settings.on_kernel_answer = [&](const Forecast& linear) {
    pending = describe_linear(linear, settings) + " Now following your network.";
    waiting = {};
  };
  Execution execution = request.execution;
  execution.progress = [&](const Progress& progress) {
    if (!pending.empty() && waiting.seconds() > kNoticeableSeconds)
      request.say(std::exchange(pending, {}));
    return !request.execution.progress || request.execution.progress(progress);
  };
  const Problem& problem = request.problem;
  if (problem.own_model != nullptr)
    return forecast(*problem.own_model, problem.y, settings, execution);
  return forecast(request.net.network, problem.x, problem.y, settings, execution);
}

}  // namespace

Interface forecast_interface() {
  return Interface(
      forecast_table("1e6; for --verify, what the real answer needs, and at least 20000") +
          curve_table() + trust_table() +
          under("Forecast",
                {{"verify", Type::toggle, "Also train the real network, and compare"},
                 {"repeats", Type::count, "Follow this many seeds, each with the whole effort [1]"},
                 {"max_frequency", Type::count, "On a sphere, list every frequency up to this"}}) +
          keywords_only(
              {{"snapshots", Type::counts,
                "Keep the function at these steps, on the test points or else the others"}}),
      forecast_fields(), data_fields());
}

Interface real_interface() { return Interface({}, real_fields()); }

Answer run_sphere_forecast(const Request& request, const Sphere& sphere, const std::string& data) {
  request.given.refuse_any(
      {"verify", "precision", "max_products", "snapshots", "effort", "repeats"},
      request.is_command ? "needs a number of --samples" : "needs points");
  check_curve(request, 3);
  const ForecastOptions settings = forecast_options(request);
  const SphereData whole{.sphere = sphere,
                         .target = split_function(request.problem.target, sphere.dimension)};
  ForecastResult result{forecast(request.net.network, sphere, whole.target, settings),
                        settings.tolerance, settings.accuracy};
  Answer answer;
  answer.notes = {"Data: " + data, request.net.note()};
  describe_forecast(request, result, settings, answer);
  describe_frequencies(request, whole, std::nullopt, settings, result, answer);
  add_forecast_fields(result, request, answer);
  return answer;
}

Answer run_forecast(const Request& request) {
  const Problem& problem = request.problem;
  const Network& network = request.net.network;
  ForecastOptions settings = forecast_options(request);
  request.given.take("repeats", settings.repeats);
  if (!settings.trust || !describes_training(settings.kernel) || network.convolution ||
      GoalWords(settings).value == 0)
    request.given.refuse_any({"repeats"}, "needs the real network's steps to a tolerance");
  const bool verifies = request.given.get<bool>("verify").value_or(false);
  const TrainOptions training = verifies ? train_options(request) : TrainOptions{};
  const Index numbers =
      (problem.test_y.rows() > 0 ? 9 : 3) * (settings.loss == Loss::cross_entropy ? 2 : 1);
  check_curve(request, (settings.trust ? 2 : 1) * numbers + (is_plain(settings) ? 0 : 1) +
                           (verifies ? 22 : 0));
  Answer answer = begin_answer(request);
  if (!verifies && settings.snapshots.empty() && settings.optimizer == Optimizer::gd)
    settings.snapshots = charted_steps(request, std::min<Index>(settings.steps, 2000));
  const std::optional<SphereData> sphere = is_plain(settings) && !problem.has_own_system() &&
                                                   has_sphere_spectrum(network, settings.kernel)
                                               ? sphere_data(request, answer)
                                               : std::nullopt;
  if (!sphere) {
    request.given.refuse_any(
        {"max_frequency"},
        "needs points on a sphere, an infinite-width kernel, and plain full-batch descent");
  }
  if (settings.optimizer == Optimizer::adam && !request.is_first_rank()) return answer;
  settings.trust &= request.is_first_rank();
  announce_kernel(request, {&network, 1});
  const Stopwatch stopwatch;
  ForecastResult result{problem.gram != nullptr
                            ? forecast(*own_system(problem, settings.kernel.ridge), problem.y,
                                       settings, request.execution)
                            : forecast_aloud(request, settings),
                        settings.tolerance, settings.accuracy};
  const double seconds =
      result.seconds.emplace(stopwatch.seconds()) - (result.real ? result.real->seconds : 0);
  if (!request.is_first_rank()) return answer;

  describe_forecast(request, result, settings, answer);
  if (!is_plain(settings)) {
    answer.notes.push_back(std::format("Rule: {}, learning rate {:.6g}, {} loss.",
                                       describe_rule(settings), result.learning_rate,
                                       name_of(settings.loss)));
  }
  if (result.status != ForecastStatus::none) {
    answer.notes.push_back(std::format(
        "Method: {} kernel, {} loss, errors up to {:g}; {} in {}, {}.",
        name_of(settings.kernel.kind), name_of(settings.loss), settings.accuracy,
        counted(result.products, "product"), name_of(result.precision), duration(seconds)));
  }
  add_function_chart(problem, result.snapshots, "The kernel", answer);
  if (result.real && std::ranges::any_of(answer.charts, &Chart::photograph))
    answer.lines.emplace_back(
        "The pictures show the kernel's answer; --verify shows your network.");
  if (sphere) describe_frequencies(request, *sphere, problem.x.rows(), settings, result, answer);
  if (verifies && !answer.cancelled) verify(request, training, result, answer);
  add_forecast_fields(result, request, answer);
  return answer;
}

}  // namespace tangentia::workflow
