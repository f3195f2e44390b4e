#include "workflow/forecast_words.hpp"

#include <cmath>

namespace tangentia::workflow {
namespace {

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
TextTable curve_table(const Forecast& result, const ForecastOptions& settings, bool in_full) {
  const bool chosen = !settings.at.empty();
  TextTable table{{"step", "residual"}};
  if (result.best) table[0].emplace_back("test residual");
  const std::size_t before_energy = table[0].size();
  if (!chosen) table[0].insert(table[0].end(), {"energy learned", "at eigenvalues near"});
  auto test = result.test_curve.begin();
  for (const CurvePoint& point : result.curve) {
    if (!in_full && table.size() > kMostShownRows) break;
    const bool tested = test != result.test_curve.end() && test->step == point.step;
    const double test_residual = tested ? test++->residual : 0;
    const auto band = std::ranges::find(result.energy, point.step, &EnergyBand::last_step);
    if (!chosen && band == result.energy.end()) continue;
    auto& row = table.emplace_back(std::vector{with_commas(point.step), shown_residual(point)});
    if (result.best) row.push_back(tested ? std::format("{:#.3g}", test_residual) : "-");
    if (!chosen)
      row.insert(row.end(), {percent(band->share), std::format("{:.2g}", band->eigenvalue)});
  }
  const auto add_share = [&](const std::string& when, double share) {
    auto& row = table.emplace_back(before_energy);
    row[0] = when;
    row.push_back(percent(share));
  };
  if (!chosen) add_share("later", result.slower_share);
  if (!chosen && result.floor > 0)
    add_share("never", std::pow(result.floor.value_or(0) / result.initial_residual, 2));
  return table;
}

// The kernel counts half of such units as on, but the real ones may all turn off at the first step.
bool has_point_at_kink(const Network& network, MatrixView x) {
  if (!network.paired || network.encoding.kind != Encoding::Kind::none) return false;
  const Parameters& bias = network.layers[0].bias;
  const bool kinked =
      network.activation == Activation::relu || network.activation == Activation::leaky_relu;
  return kinked && bias.trained && bias.multiplier.value != 0 && bias.std.value == 0 &&
         std::ranges::any_of(std::views::iota(Index{0}, x.rows()), [&](Index i) {
           return std::ranges::all_of(x.row(i), std::logical_not{});
         });
}

}  // namespace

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
    line += std::format("; {} {} inside that", joined(inside, " and "),
                        inside.size() > 1 ? "lie" : "lies");
  if (!outside.empty()) {
    line += std::format("; {} {} outside, and {} only in {}", joined(outside, " and "),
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
          : std::format("{}; {} would bring the answer inside.", cause, joined(remedies, ", or ")));
}

std::string shown_residual(const CurvePoint& point) {
  if (point.residual >= point.error) return std::format("{:#.3g}", point.residual);
  return std::format("<{:.1g}", 1.5 * (point.residual + point.error));
}

void describe_forecast(const Request& request, const Forecast& result,
                       const ForecastOptions& settings, Answer& answer) {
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
    if (has_point_at_kink(request.net.network, request.problem.x)) {
      answer.lines.emplace_back(
          "But a point lies at the origin, where every unit starts at its kink, and the real "
          "network may never fit it; --bias gaussian avoids that.");
    }
    if (result.limit != ForecastLimit::none && result.limit != ForecastLimit::steps) {
      answer.lines.push_back(
          std::format("The curve is resolved up to step {}: {}.",
                      with_commas(result.best ? std::min(result.resolved_steps, result.tested_steps)
                                              : result.resolved_steps),
                      explain(result, settings)));
    }
    answer.tables.push_back(curve_table(result, settings, request.is_command));
  }
  // Python can always plot, if only empty axes.
  if (request.wants_charts && (result.status != ForecastStatus::unstable || !request.is_command))
    answer.charts = {curve_chart(&result, nullptr), energy_chart(result)};
  answer.cancelled = result.limit == ForecastLimit::cancelled;
}

}  // namespace tangentia::workflow
