#include "workflow/frequency_words.hpp"

#include <algorithm>
#include <cmath>

#include "workflow/digits.hpp"

namespace tangentia::workflow {
namespace {

// Unasked, the JSON lists these first frequencies and the others with this share.
constexpr Index kAlwaysListed = 16;
constexpr double kListedShare = 1e-6;
constexpr std::size_t kTableRows = 12;

using Rows = std::vector<FrequencyForecast>;

struct Selection {
  std::string frequencies;
  double share = 0;
};

template <class Holds>
Selection select(const Rows& rows, const Holds& holds) {
  Selection selection;
  selection.frequencies = listed_positions(std::ssize(rows), [&](Index k) {
    const bool chosen = rows[k].share >= kListedShare && holds(rows[k]);
    if (chosen) selection.share += rows[k].share;
    return chosen;
  });
  return selection;
}

void describe_never(const Network& network, const Rows& rows, std::optional<Index> samples,
                    const Forecast& result, Answer& answer) {
  const auto [frequencies, share] = select(rows, [](const FrequencyForecast& row) {
    return row.eigenvalue.value == 0 && row.eigenvalue.error == 0;
  });
  if (share == 0) return;
  answer.lines.push_back(
      std::format("{} of the target, at k = {}, is never learned: the eigenvalue there is zero. A "
                  "bias in the first layer fixes that ({}).",
                  percent(share), frequencies, network.paired ? "--bias zero" : "--bias-std 0.1"));
  if (samples && result.floor < 0.9 * std::sqrt(share)) {
    answer.lines.push_back(
        std::format("The floor and the steps above describe these {}, which the network can "
                    "memorise. Between them, that part stays wrong.",
                    counted(*samples, "point")));
  }
}

TextTable frequency_table(Rows rows, const FrequencySplit& target,
                          std::optional<Index> max_frequency) {
  if (!max_frequency) {
    std::ranges::stable_sort(rows, std::greater{}, &FrequencyForecast::share);
    rows.resize(std::min(rows.size(), kTableRows));
    std::erase_if(rows, [](const FrequencyForecast& row) { return row.share < kListedShare; });
    std::ranges::sort(rows, {}, &FrequencyForecast::frequency);
  }
  TextTable table{{"k", "share", "eigenvalue", "steps"}};
  double others = 1;
  for (const FrequencyForecast& row : rows) {
    others -= row.share;
    const bool uncertain = target.sampled && row.share_error >= 0.0005;
    table.push_back({std::to_string(row.frequency),
                     percent(row.share) + (uncertain ? " +/- " + percent(row.share_error) : ""),
                     shown(row.eigenvalue, 4), shown_steps(row.steps, row.eigenvalue)});
  }
  if (others >= kListedShare) table.push_back({"other", percent(others)});
  return table;
}

Record frequency_record(const FrequencyForecast& row) {
  const SphereEigenvalue& eigenvalue = row.eigenvalue;
  return {{"k", row.frequency},
          {"share", row.share},
          {"share_error", row.share_error},
          {"steps", steps_count(row.steps, eigenvalue)},
          {"eigenvalue", eigenvalue.is_resolved() ? eigenvalue.value.to_double() : NAN},
          {"never", eigenvalue.value == 0 && eigenvalue.error == 0},
          {"undersampled", row.undersampled}};
}

}  // namespace

void describe_frequencies(const Request& request, const SphereData& data,
                          std::optional<Index> samples, ForecastOptions settings,
                          ForecastResult& result, Answer& answer) {
  if (result.status == ForecastStatus::unstable) return;
  const Network& network = request.net.network;
  const std::optional<Index> max_frequency = request.given.get<Index>("max_frequency");
  if (max_frequency && *max_frequency < 0) refuse("--max-frequency cannot be negative");
  const FrequencySplit& target = data.target;
  settings.learning_rate = result.learning_rate;
  Rows rows = forecast_frequencies(network, data.sphere, target, samples, settings,
                                   max_frequency.value_or(kAlwaysListed));
  describe_never(network, rows, samples, result, answer);
  const Selection undersampled = select(rows, std::mem_fn(&FrequencyForecast::undersampled));
  if (undersampled.share >= 0.001) {
    answer.lines.push_back(
        std::format("{} are too few to resolve k = {} ({} of the target), so the steps by "
                    "frequency do not hold there.",
                    counted(samples.value_or(0), "point"), undersampled.frequencies,
                    percent(undersampled.share)));
  }
  if (target.rest >= 0.05) {
    answer.lines.push_back(
        std::format("{} of the target is noise, or lies at frequencies too high to resolve.",
                    percent(target.rest)));
  }
  if (!target.uniform) {
    answer.lines.emplace_back(
        "The points are far from uniform on their sphere, so the table by frequency is only a "
        "rough guide.");
  }
  if (!samples && target.sampled) {
    answer.lines.emplace_back("The shares are sampled, and the curve is as uncertain as they are.");
  }

  if (max_frequency) rows.resize(std::min(std::ssize(rows), *max_frequency + 1));
  answer.tables.push_back(frequency_table(rows, target, max_frequency));
  answer.charts.append_range(frequency_charts(rows, result.trust));
  if (request.is_command && !max_frequency) {
    std::erase_if(rows, [](const FrequencyForecast& row) {
      return row.frequency > kAlwaysListed && row.share < kListedShare;
    });
  }
  result.frequencies = tabulate(rows, frequency_record);
  result.target = target;
}

}  // namespace tangentia::workflow
