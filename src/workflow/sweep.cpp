#include <cmath>

#include "tangentia/verify.hpp"
#include "workflow/settings.hpp"
#include "workflow/training.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

template <class Holds>
std::string frequencies_where(const Sweep& result, const Holds& holds) {
  std::vector<Index> found;
  for (const SweepRow& row : result.rows) {
    if (holds(row)) found.push_back(row.frequency);
  }
  return joined(found, ", ");
}

void describe_runs(const Sweep& result, const Network& network, Answer& answer) {
  const std::string unstable =
      frequencies_where(result, [](const SweepRow& row) { return row.unstable > 0; });
  const std::string parted = frequencies_where(result, std::mem_fn(&SweepRow::parted));
  if (!unstable.empty()) {
    answer.lines.push_back(std::format(
        "The learning rate is above the stable limit, so k = {} has no forecast.", unstable));
  }
  if (!parted.empty()) {
    double distance = 0;
    for (const SweepRow& row : result.rows) {
      if (row.parted) distance = std::max(distance, row.distance);
    }
    answer.lines.push_back(std::format(
        "Training parts from the forecast at k = {}: the network leaves the linear regime.",
        parted));
    answer.lines.append_range(
        describe_remedies(network, distance > 0 ? distance : std::optional<double>()));
    return;
  }
  double worst = -1;
  for (const SweepRow& row : result.rows) {
    if (row.converged < row.runs || !(row.forecast_steps > 0)) continue;
    worst = std::max(worst,
                     std::abs(row.trained_steps.value_or(0) / row.forecast_steps.value_or(1) - 1));
  }
  if (worst >= 0) {
    answer.lines.push_back(
        std::format("Training follows the forecast to within {}.", percent(worst)));
  }
}

TextTable sweep_table(const Sweep& result) {
  const auto shown = [](std::optional<double> steps) {
    return steps ? with_commas(std::llround(*steps)) : "-";
  };
  TextTable table{{"k", "forecast", "trained", "ratio", "converged", "weights moved"}};
  for (const SweepRow& row : result.rows) {
    const double ratio = row.trained_steps.value_or(NAN) / row.forecast_steps.value_or(NAN);
    table.push_back(
        {std::to_string(row.frequency), shown(row.forecast_steps), shown(row.trained_steps),
         std::isfinite(ratio) ? std::format("{:.2f}", ratio) : "-",
         std::format("{} of {}{}", row.converged, row.runs,
                     row.diverged > 0 ? std::format(", {} diverged", row.diverged) : ""),
         row.diverged < row.runs ? percent(row.distance) : "-"});
  }
  return table;
}

std::string describe_law(const PowerLaw& law) {
  std::string power = std::format("k^{:.2f}", law.exponent);
  if (!law.margin) return power;
  return std::format("{} (95% interval {:.2f} to {:.2f})", power, law.exponent - *law.margin,
                     law.exponent + *law.margin);
}

void describe_sweep(const Sweep& result, const Network& network, const SweepOptions& settings,
                    Answer& answer) {
  if (result.cancelled)
    answer.lines.emplace_back("The sweep was interrupted; these runs finished.");
  answer.lines.push_back(result.trained ? std::format("The steps of training grow as {}.",
                                                      describe_law(*result.trained))
                                        : "Too few frequencies converged to fit an exponent.");
  if (result.forecast) {
    answer.lines.push_back(
        std::format("The forecast's grow as {}.", describe_law(*result.forecast)));
  }
  for (const auto& [law, whose] :
       {std::pair(result.trained, "steps of training"), {result.forecast, "forecast's steps"}}) {
    if (law)
      answer.headlines.emplace_back(std::format("k^{:.2f}", law->exponent),
                                    std::format("is how the {} grow", whose));
  }
  describe_runs(result, network, answer);
  const std::string unfinished =
      frequencies_where(result, [](const SweepRow& row) { return row.converged < row.runs; });
  if (!unfinished.empty()) {
    answer.lines.push_back(
        std::format("Not every run converged within {} at k = {}; the fit leaves those out.",
                    counted(settings.training.steps, "step"), unfinished));
  }
  answer.tables.push_back(sweep_table(result));

  answer.charts.push_back(sweep_chart(result));
}

Table sweep_rows(const Sweep& result) {
  return tabulate(result.rows, [](const SweepRow& row) {
    return Record{{"k", row.frequency},
                  {"forecast_steps", row.forecast_steps},
                  {"trained_steps", row.trained_steps},
                  {"trained_error", row.trained_error},
                  {"runs", row.runs},
                  {"converged", row.converged},
                  {"diverged", row.diverged},
                  {"distance", row.distance},
                  {"parted", row.parted}};
  });
}

const FieldTable<Sweep>& sweep_fields() {
  using R = Sweep;
  static const FieldTable<R> fields{
      {"frequencies", sweep_rows, "The mean steps of each, over the runs that converged"},
      {"forecast_exponent", [](R& r) { return member_of(r.forecast, &PowerLaw::exponent); },
       "The p with which the forecast's steps grow as k^p"},
      {"forecast_interval", [](R& r) { return interval_of(r.forecast); }, "Its 95% interval"},
      {"forecast_margin", [](R& r) { return member_of(r.forecast, &PowerLaw::margin); },
       "Half of that interval"},
      {"trained_exponent", [](R& r) { return member_of(r.trained, &PowerLaw::exponent); },
       "The same for the steps of training"},
      {"trained_interval", [](R& r) { return interval_of(r.trained); }, "Its 95% interval"},
      {"trained_margin", [](R& r) { return member_of(r.trained, &PowerLaw::margin); },
       "Half of that interval"},
      {"complete", [](R& r) { return !r.cancelled; }, "It was not interrupted"}};
  return fields;
}

}  // namespace

Interface sweep_interface() {
  return Interface(
      under("Sweep",
            {{"frequencies", Type::counts, "Such as 1..30 or 2..30..2 [2..16]"},
             {"repeats", Type::count, "Runs at each frequency [1]"},
             {"fit_from", Type::count, "The lowest frequency in the fitted exponent [1]"}}) +
          training_table(),
      sweep_fields());
}

Answer run_sweep(const Request& request, const SweepData& draw, const std::string& data,
                 SweepOptions progress) {
  SweepOptions settings = std::move(progress);
  settings.training = train_options(request);
  settings.kernel = settings.training.kernel;
  settings.frequencies.assign_range(std::views::iota(2, 17));
  request.given.take("frequencies", settings.frequencies);
  request.given.take("repeats", settings.repeats);
  request.given.take("fit_from", settings.fit_from);
  Answer answer;
  answer.notes = {"Data: " + data, request.net.note()};
  if (!is_forecastable(settings.training)) {
    answer.notes.emplace_back(
        "There is no forecast: it describes full-batch gradient descent on a squared loss, stopped "
        "by --tolerance.");
  }
  Sweep result = sweep(request.net.network, draw, settings, request.execution);
  if (!settings.finished.empty()) {
    answer.notes.push_back(
        std::format("Resumed with {}.", counted(std::ssize(settings.finished), "saved run")));
  }
  answer.cancelled = result.cancelled;
  describe_sweep(result, request.net.network, settings, answer);
  add_fields(sweep_fields(), result, request, answer);
  return answer;
}

}  // namespace tangentia::workflow
