#include "forecast_answer.hpp"

#include <cmath>

#include "names.hpp"

namespace tangentia::cli {
namespace {

using io::counted;
using io::with_commas;

std::string explain(const Forecast& result, const ForecastOptions& settings) {
  switch (result.limit) {
    case ForecastLimit::products:
      return fmt::format("it stopped after {} products (--max-products allows more)",
                         result.products);
    case ForecastLimit::rounding:
      return fmt::format("the directions that remain are too slow for {} to resolve",
                         name_of(result.precision));
    case ForecastLimit::frequencies:
      return "the rest of the target lies at frequencies too high to resolve";
    case ForecastLimit::cancelled: return "it was interrupted";
    default:
      return fmt::format("it looked no further than the budget of {} (--steps raises it)",
                         counted(settings.steps, "step"));
  }
}

std::string headline(const Forecast& result, const ForecastOptions& settings) {
  const double tolerance = settings.tolerance;
  if (result.status == ForecastStatus::unstable) {
    return fmt::format("The learning rate {:.6g} is unstable: it must be below {:.6g}.",
                       result.learning_rate, result.max_learning_rate);
  }
  if (tolerance == 0 && !result.curve.empty()) {
    return fmt::format("The residual is {:.3g} after {}.", result.curve.back().residual,
                       counted(result.curve.back().step, "step"));
  }
  if (result.status == ForecastStatus::never) {
    return fmt::format("The residual never falls to {:g}.", tolerance);
  }
  if (result.steps_to_tolerance) {
    const Index steps = *result.steps_to_tolerance;
    return fmt::format(
        "The residual falls to {:g} after {}{}{}.", tolerance, counted(steps, "step"),
        result.steps_error > 0 ? " (+/- " + with_commas(result.steps_error) + ")" : "",
        steps > settings.steps ? ", beyond the budget" : "");
  }
  return fmt::format(
      "The residual needs more than {} to fall to {:g}.\nThe forecast cannot say how many: {}.",
      counted(result.steps_lower_bound.value_or(0), "step"), tolerance, explain(result, settings));
}

std::string describe_floor(std::optional<double> floor) {
  if (!floor)
    return "Whether a part of the target can never be fitted is not known for this network.";
  if (*floor == 0) return "The target can be fitted at every point, given enough steps.";
  return fmt::format(
      "A residual of {:.5g} can never be removed: the network cannot take the target's values at "
      "repeated, opposite or proportional points.",
      *floor);
}

// One row for each decade, unless the user chose the steps.
TextTable curve_table(const Forecast& result, const ForecastOptions& settings) {
  if (!settings.at.empty()) {
    TextTable table{{"step", "residual"}};
    for (const CurvePoint& point : result.curve)
      table.rows.push_back({with_commas(point.step), shown_residual(point)});
    return table;
  }
  TextTable table{{"step", "residual", "energy learned", "at eigenvalues near"}};
  for (const EnergyBand& band : result.energy) {
    const auto point = std::ranges::find(result.curve, band.last_step, &CurvePoint::step);
    if (point == result.curve.end()) continue;
    table.rows.push_back({with_commas(point->step), shown_residual(*point), percent(band.share),
                          fmt::format("{:.2g}", band.eigenvalue)});
  }
  table.rows.push_back({"later", "", percent(result.slower_share)});
  if (result.floor > 0)
    table.rows.push_back({"never", "", percent(std::pow(result.floor.value_or(0), 2))});
  return table;
}

Json to_json(const Forecast& result, const ForecastOptions& settings) {
  Json curve = Json::array();
  for (const CurvePoint& point : result.curve) {
    curve.push_back({{"step", point.step}, {"residual", point.residual}, {"error", point.error}});
  }
  Json energy = Json::array();
  for (const EnergyBand& band : result.energy) {
    energy.push_back({{"first_step", band.first_step},
                      {"last_step", band.last_step},
                      {"eigenvalue", band.eigenvalue},
                      {"share", band.share}});
  }
  return {{"status", name_of(result.status)},
          {"limit", name_of(result.limit)},
          {"learning_rate", result.learning_rate},
          {"max_learning_rate", result.max_learning_rate},
          {"top_eigenvalue", result.top_eigenvalue},
          {"tolerance", settings.tolerance},
          {"steps_to_tolerance", or_null(result.steps_to_tolerance)},
          {"steps_error", result.steps_error},
          {"steps_lower_bound", or_null(result.steps_lower_bound)},
          {"floor", or_null(result.floor)},
          {"resolved_steps", result.resolved_steps},
          {"curve", curve},
          {"frequencies", Json()},
          {"energy", energy},
          {"slower_share", result.slower_share},
          {"accuracy", settings.accuracy},
          {"precision", name_of(result.precision)},
          {"products", result.products}};
}

}  // namespace

std::string shown_residual(const CurvePoint& point) {
  if (point.residual >= point.error) return fmt::format("{:#.3g}", point.residual);
  return fmt::format("<{:.1g}", 1.5 * (point.residual + point.error));
}

void describe_forecast(const Forecast& result, const ForecastOptions& settings, Answer& answer) {
  answer.lines.push_back(headline(result, settings));
  if (result.status != ForecastStatus::unstable) {
    answer.lines.push_back(
        fmt::format("The learning rate is {:.6g}; the largest stable one is {:.6g}.",
                    result.learning_rate, result.max_learning_rate));
    answer.lines.push_back(describe_floor(result.floor));
    if (result.limit != ForecastLimit::none && result.limit != ForecastLimit::steps) {
      answer.lines.push_back(fmt::format("The curve is resolved up to step {}: {}.",
                                         with_commas(result.resolved_steps),
                                         explain(result, settings)));
    }
    answer.tables.push_back(curve_table(result, settings));
  }
  answer.json.update(to_json(result, settings));
  answer.cancelled = result.limit == ForecastLimit::cancelled;
}

}  // namespace tangentia::cli
