#include "sweep_answer.hpp"

#include <cmath>
#include <format>

#include "checkpoint.hpp"
#include "io/text.hpp"
#include "training.hpp"

namespace tangentia::cli {
namespace {

template <class Holds>
std::string frequencies_where(const Sweep& result, const Holds& holds) {
  std::vector<Index> found;
  for (const SweepRow& row : result.rows) {
    if (holds(row)) found.push_back(row.frequency);
  }
  return io::joined(found, ", ");
}

void describe_agreement(const Sweep& result, const Network& network, Answer& answer) {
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
    return steps ? io::with_commas(std::llround(*steps)) : "-";
  };
  TextTable table{{"k", "forecast", "trained", "ratio", "converged", "weights moved"}};
  for (const SweepRow& row : result.rows) {
    const double ratio = row.trained_steps.value_or(NAN) / row.forecast_steps.value_or(NAN);
    table.rows.push_back(
        {std::to_string(row.frequency), shown(row.forecast_steps), shown(row.trained_steps),
         std::isfinite(ratio) ? std::format("{:.2f}", ratio) : "-",
         std::format("{} of {}{}", row.converged, row.runs,
                     row.diverged > 0 ? std::format(", {} diverged", row.diverged) : ""),
         row.diverged < row.runs ? percent(row.distance) : "-"});
  }
  return table;
}

}  // namespace

void put_law(Json& json, const std::string& prefix, const std::optional<PowerLaw>& law) {
  json[prefix + "exponent"] = law ? Json(law->exponent) : Json();
  json[prefix + "interval"] = law && law->margin
                                  ? Json{law->exponent - *law->margin, law->exponent + *law->margin}
                                  : Json();
}

Sweep sweep_with_checkpoint(const Network& network, const SweepData& data, SweepOptions options,
                            const std::string& path, const Json& settings,
                            const Execution& execution, Answer& answer) {
  if (execution.ranks != nullptr && execution.ranks->own() > 0)
    return sweep(network, data, options, execution);
  Checkpoint checkpoint(path, settings);
  options.finished = checkpoint.runs();
  options.on_run = [&](const SweepRun& run) { checkpoint.add(run); };
  Sweep result = sweep(network, data, options, execution);
  if (!options.finished.empty()) {
    answer.notes.push_back(
        std::format("Resumed with {}.", io::counted(std::ssize(options.finished), "saved run")));
  }
  if (const std::string note = checkpoint.close(!result.cancelled); !note.empty()) {
    answer.notes.push_back(note);
  }
  answer.cancelled |= result.cancelled;
  return result;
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
  describe_agreement(result, network, answer);
  const std::string unfinished =
      frequencies_where(result, [](const SweepRow& row) { return row.converged < row.runs; });
  if (!unfinished.empty()) {
    answer.lines.push_back(
        std::format("Not every run converged within {} at k = {}; the fit leaves those out.",
                    io::counted(settings.training.steps, "step"), unfinished));
  }
  answer.tables.push_back(sweep_table(result));

  Json rows = Json::array();
  for (const SweepRow& row : result.rows) {
    rows.push_back({{"k", row.frequency},
                    {"forecast_steps", or_null(row.forecast_steps)},
                    {"trained_steps", or_null(row.trained_steps)},
                    {"trained_error", or_null(row.trained_error)},
                    {"runs", row.runs},
                    {"converged", row.converged},
                    {"diverged", row.diverged},
                    {"distance", row.distance},
                    {"parted", row.parted}});
  }
  answer.json["frequencies"] = rows;
  answer.charts.push_back(sweep_chart(result));
  put_law(answer.json, "forecast_", result.forecast);
  put_law(answer.json, "trained_", result.trained);
  answer.json["complete"] = !result.cancelled;
}

}  // namespace tangentia::cli
