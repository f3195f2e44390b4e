#include "forecast_answer.hpp"

#include <cmath>
#include <format>

#include "io/text.hpp"
#include "tangentia/names.hpp"

namespace tangentia::cli {
namespace {

using io::counted;
using io::with_commas;

std::string explain(const Forecast& result, const ForecastOptions& settings) {
  switch (result.limit) {
    case ForecastLimit::products:
      return std::format("it stopped after {} products (--max-products allows more)",
                         result.products);
    case ForecastLimit::memory:
      return std::format("its Krylov basis was full after {} products (more --memory may help)",
                         result.products);
    case ForecastLimit::rounding:
      return std::format("the directions that remain are too slow for {} to resolve",
                         name_of(result.precision));
    case ForecastLimit::frequencies:
      return "the rest of the target lies at frequencies too high to resolve";
    case ForecastLimit::cancelled: return "it was interrupted";
    default:
      return std::format("it looked no further than the budget of {} (--steps raises it)",
                         counted(settings.steps, "step"));
  }
}

bool is_beyond_trust(const Forecast& result, std::optional<Index> step) {
  return result.trust && step > result.trust->steps;
}

std::string_view limit_name(const ForecastOptions& settings) {
  return settings.kernel.kind == KernelKind::finite ? "the linearised network"
                                                    : "the infinite-width limit";
}

std::string describe_best(const Forecast& result, const TestPoint& best,
                          const ForecastOptions& settings) {
  const std::string score =
      std::format("{:.3g}{}", best.residual,
                  best.accuracy ? " (accuracy " + percent(*best.accuracy) + ")" : "");
  const std::string label =
      is_beyond_trust(result, best.step) ? std::format(", in {}", limit_name(settings)) : "";
  if (best.step >= std::min(settings.steps, result.tested_steps)) {
    return std::format("The test residual is still falling after {}, at {}{}.",
                       counted(best.step, "step"), score, label);
  }
  return std::format("The best stop is after {}, at a test residual of {}{}.",
                     counted(best.step, "step"), score, label);
}

std::string headline(const Forecast& result, const ForecastOptions& settings) {
  const double tolerance = settings.tolerance;
  if (result.status == ForecastStatus::unstable) {
    return std::format("The learning rate {:.6g} is unstable: it must be below {:.6g}.",
                       result.learning_rate, result.max_learning_rate);
  }
  if (tolerance == 0 && !result.curve.empty()) {
    return std::format("The residual is {:.3g} after {}.", result.curve.back().residual,
                       counted(result.curve.back().step, "step"));
  }
  if (result.status == ForecastStatus::never) {
    return std::format("The residual never falls to {:g}.", tolerance);
  }
  if (result.steps_to_tolerance) {
    const Index steps = *result.steps_to_tolerance;
    return std::format(
        "The residual falls to {:g} after {}{}{}{}.", tolerance, counted(steps, "step"),
        result.steps_error > 0 ? " (+/- " + with_commas(result.steps_error) + ")" : "",
        steps > settings.steps ? ", beyond the budget" : "",
        is_beyond_trust(result, steps) ? std::format(", in {}", limit_name(settings)) : "");
  }
  return std::format(
      "The residual needs more than {} to fall to {:g}.\nThe forecast cannot say how many: {}.",
      counted(result.steps_lower_bound.value_or(0), "step"), tolerance, explain(result, settings));
}

std::string describe_floor(std::optional<double> floor) {
  if (!floor)
    return "Whether the target can be fitted at every point is not known for this kernel.";
  if (*floor == 0) return "The target can be fitted at every point, given enough steps.";
  return std::format(
      "A residual of {:.5g} can never be removed: the network cannot take the target's values at "
      "repeated, opposite or proportional points.",
      *floor);
}

// One row for each decade, unless the user chose the steps.
TextTable curve_table(const Forecast& result, const ForecastOptions& settings) {
  const bool chosen = !settings.at.empty();
  TextTable table{{"step", "residual"}};
  if (result.best) table.headings.emplace_back("test residual");
  const std::size_t before_energy = table.headings.size();
  if (!chosen)
    table.headings.insert(table.headings.end(), {"energy learned", "at eigenvalues near"});
  auto test = result.test_curve.begin();
  for (const CurvePoint& point : result.curve) {
    const bool tested = test != result.test_curve.end() && test->step == point.step;
    const double test_residual = tested ? test++->residual : 0;
    const auto band = std::ranges::find(result.energy, point.step, &EnergyBand::last_step);
    if (!chosen && band == result.energy.end()) continue;
    auto& row =
        table.rows.emplace_back(std::vector{with_commas(point.step), shown_residual(point)});
    if (result.best) row.push_back(tested ? std::format("{:#.3g}", test_residual) : "-");
    if (!chosen)
      row.insert(row.end(), {percent(band->share), std::format("{:.2g}", band->eigenvalue)});
  }
  const auto add_share = [&](const std::string& when, double share) {
    auto& row = table.rows.emplace_back(before_energy);
    row[0] = when;
    row.push_back(percent(share));
  };
  if (!chosen) add_share("later", result.slower_share);
  if (!chosen && result.floor > 0)
    add_share("never", std::pow(result.floor.value_or(0) / result.initial_residual, 2));
  return table;
}

Json to_json(const TestPoint& point) {
  Json json{{"step", point.step}, {"residual", point.residual}, {"error", point.error}};
  if (point.accuracy) json["accuracy"] = *point.accuracy;
  return json;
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
          {"steps_to_stay", or_null(result.steps_to_stay)},
          {"steps_error", result.steps_error},
          {"steps_lower_bound", or_null(result.steps_lower_bound)},
          {"floor", or_null(result.floor)},
          {"resolved_steps", result.resolved_steps},
          {"curve", std::move(curve)},
          {"frequencies", Json()},
          {"energy", energy},
          {"slower_share", result.slower_share},
          {"accuracy", settings.accuracy},
          {"precision", name_of(result.precision)},
          {"products", result.products}};
}

}  // namespace

ForecastOptions forecast_options(const Options& options) {
  const LearningFlags& learning = options.learning;
  if (learning.optimizer == Optimizer::adam || learning.batch_size > 0 ||
      learning.loss == Loss::cross_entropy) {
    io::refuse(
        "the forecast's linear model does not apply to Adam, mini-batches or the cross-entropy; "
        "`tangentia train` runs them");
  }
  ForecastOptions settings{.learning_rate = learning.learning_rate,
                           .at = learning.at,
                           .kernel = options.kernel,
                           .precision = learning.precision,
                           .trust = options.trust};
  take(settings.steps, learning.steps);
  take(settings.tolerance, learning.tolerance);
  take(settings.loss, learning.loss);
  take(settings.momentum, learning.momentum);
  take(settings.accuracy, options.accuracy);
  take(settings.max_products, options.max_products);
  return settings;
}

void describe_trust(const Forecast& result, const ForecastOptions& settings, Answer& answer) {
  if (!result.trust) {
    if (settings.trust && result.status != ForecastStatus::unstable &&
        result.limit != ForecastLimit::cancelled) {
      answer.notes.emplace_back(
          "No trusted steps: they need points, a kernel that a network trains with, and a network "
          "small enough to probe within --memory.");
    }
    return;
  }
  const Trust& trust = *result.trust;
  const std::optional<Index> best = result.best ? std::optional(result.best->step) : std::nullopt;
  std::vector<std::string> inside;
  std::vector<std::string> outside;
  for (const auto& [name, step] :
       {std::pair("the tolerance", result.steps_to_tolerance), {"the best stop", best}}) {
    if (step) (is_beyond_trust(result, step) ? outside : inside).emplace_back(name);
  }
  std::string line =
      trust.limit == TrustLimit::none
          ? std::format("The real network should follow all {} of the forecast",
                        counted(trust.steps, "step"))
          : "The real network should follow the forecast for " + counted(trust.steps, "step");
  if (!inside.empty())
    line += std::format("; {} {} inside that", io::joined(inside, " and "),
                        inside.size() > 1 ? "lie" : "lies");
  if (!outside.empty()) {
    line += std::format("; {} {} outside, and {} only in {}", io::joined(outside, " and "),
                        outside.size() > 1 ? "lie" : "lies", outside.size() > 1 ? "hold" : "holds",
                        limit_name(settings));
  }
  answer.lines.push_back(line + ".");
  if (outside.empty()) return;
  std::vector<std::string> remedies;
  if (trust.width) remedies.push_back(std::format("a --width of about {}", *trust.width));
  if (trust.output_scale)
    remedies.push_back(std::format("{:g} times the --output-scale", *trust.output_scale));
  const char* cause =
      trust.limit == TrustLimit::width   ? "Its kernel is too far from the infinite one"
      : trust.limit == TrustLimit::drift ? "Its kernel then drifts"
                                         : "Its kernel then outgrows this learning rate";
  answer.lines.push_back(
      remedies.empty()
          ? std::format("{}, and no practical width would bring the answer inside.", cause)
          : std::format("{}; {} would bring the answer inside.", cause,
                        io::joined(remedies, ", or ")));
}

Json outlook_json(const Forecast& result) {
  const std::optional<Trust>& trust = result.trust;
  return {{"best_step", result.best ? Json(result.best->step) : Json()},
          {"best", result.best ? to_json(*result.best) : Json()},
          {"trusted_steps", trust ? Json(trust->steps) : Json()},
          {"trust", trust ? Json{{"limit", name_of(trust->limit)},
                                 {"points", trust->points},
                                 {"width", or_null(trust->width)},
                                 {"output_scale", or_null(trust->output_scale)}}
                          : Json()}};
}

std::string shown_residual(const CurvePoint& point) {
  if (point.residual >= point.error) return std::format("{:#.3g}", point.residual);
  return std::format("<{:.1g}", 1.5 * (point.residual + point.error));
}

void describe_forecast(const Forecast& result, const ForecastOptions& settings,
                       const Options& options, Answer& answer) {
  answer.lines.push_back(headline(result, settings));
  if (result.steps_to_stay > result.steps_to_tolerance) {
    answer.lines.push_back(
        std::format("Momentum swings it back up; it stays below only from step {}.",
                    with_commas(result.steps_to_stay.value_or(0))));
  }
  if (result.best) answer.lines.push_back(describe_best(result, *result.best, settings));
  describe_trust(result, settings, answer);
  if (result.status != ForecastStatus::unstable) {
    answer.lines.push_back(
        std::format("The learning rate is {:.6g}; the largest stable one is {:.6g}.",
                    result.learning_rate, result.max_learning_rate));
    answer.lines.push_back(describe_floor(result.floor));
    if (result.limit != ForecastLimit::none && result.limit != ForecastLimit::steps) {
      answer.lines.push_back(
          std::format("The curve is resolved up to step {}: {}.",
                      with_commas(result.best ? std::min(result.resolved_steps, result.tested_steps)
                                              : result.resolved_steps),
                      explain(result, settings)));
    }
    answer.tables.push_back(curve_table(result, settings));
    if (options.wants_charts())
      answer.charts = {curve_chart(&result, nullptr), energy_chart(result)};
  }
  answer.cancelled = result.limit == ForecastLimit::cancelled;
  if (!options.json) return;
  answer.json.update(to_json(result, settings));
  answer.json.update(outlook_json(result));
  Json& test_curve = answer.json["test_curve"];
  for (const TestPoint& point : result.test_curve) test_curve.push_back(to_json(point));
}

}  // namespace tangentia::cli
