#include "workflow/forecast_words.hpp"

#include <cmath>
#include <map>

#include "workflow/headlines.hpp"
#include "workflow/real_words.hpp"
#include "workflow/rule_words.hpp"

namespace tangentia::workflow {
namespace {

std::string explain(const Forecast& result, const ForecastOptions& settings) {
  switch (result.limit) {
    case ForecastLimit::products:
      return std::format("it stopped after {} (--max-products allows more)",
                         counted(result.products, "product"));
    case ForecastLimit::memory:
      return std::format("its Krylov basis was full after {} (more --memory may help)",
                         counted(result.products, "product"));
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

// What the kernel's answer is about.
std::string linear_name(const ForecastOptions& settings) {
  switch (settings.kernel.kind) {
    case KernelKind::finite: return "the linearised network";
    // Weight decay changes the kernel even of an infinitely wide network.
    case KernelKind::ntk:
      return settings.weight_decay > 0 ? "the linearised wide network"
                                       : "the infinitely wide network";
    default: return "the linearised model";
  }
}

std::string describe_best(const Forecast& result, const TestPoint& best,
                          const ForecastOptions& settings) {
  if (best.step >= std::min(settings.steps, result.tested_steps)) {
    return std::format("The test residual of {} is still falling after {}, at {}.",
                       linear_name(settings), counted(best.step, "step"), shown_score(best));
  }
  return std::format("The best stop of {} is after {}, at a test residual of {}.",
                     linear_name(settings), counted(best.step, "step"), shown_score(best));
}

std::string describe_horizon(const Trust& trust) {
  return std::format("Your network should follow it for {}{}.",
                     trust.limit == TrustLimit::none ? "at least " : "",
                     counted(trust.steps, "step"));
}

std::optional<std::string> describe_remedy(const Network& network, const Trust& trust,
                                           const ForecastOptions& settings) {
  std::vector<std::string> remedies;
  if (trust.width) remedies.push_back(std::format("a --width of about {}", *trust.width));
  if (trust.output_scale) {
    std::vector<std::string> flags;
    if (network.start != Start::zero) flags.emplace_back("--start zero");
    if (settings.kernel.kind != KernelKind::finite) flags.emplace_back("--kernel finite");
    remedies.push_back(std::format("{:g} times the --output-scale{}{}", *trust.output_scale,
                                   flags.empty() ? "" : ", with ", joined(flags, " and ")));
  }
  if (remedies.empty()) return std::nullopt;
  const char* cause =
      trust.limit == TrustLimit::width   ? "Your network's kernel is far from the infinite one"
      : trust.limit == TrustLimit::drift ? "Your network's kernel drifts"
                                         : "Your network's kernel outgrows this learning rate";
  return std::format("{}. To make it follow the kernel's answer, try {}.", cause,
                     joined(remedies, ", or "));
}

std::string describe_floor(std::optional<double> floor) {
  if (!floor)
    return "Whether the target can be fitted at every point is not known for this kernel.";
  if (*floor == 0) return "The target can be fitted at every point, given enough steps.";
  return std::format(
      "A residual of {:.5g} can never be removed under this kernel, which cannot take the target's "
      "values at repeated, opposite or proportional points.",
      *floor);
}

// One row for each decade, unless the user chose the steps.
TextTable curve_table(const Forecast& result, const ForecastOptions& settings, bool in_full) {
  const bool chosen = !settings.at.empty();
  TextTable table{{"step", "residual"}};
  if (result.best) table[0].emplace_back("test residual");
  if (in_full) table.reserve(settings.at.size() + 1);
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

std::vector<std::string> linear_details(const Request& request, const Forecast& result,
                                        const ForecastOptions& settings) {
  std::vector<std::string> lines;
  if (result.status == ForecastStatus::none) return lines;
  if (result.critical_batch_size) {
    lines.push_back(std::format("Batches of more than about {} save the kernel few steps.",
                                with_commas(*result.critical_batch_size)));
  }
  if (result.status == ForecastStatus::unstable) return lines;
  if (result.status == ForecastStatus::unresolved && GoalWords(settings).value > 0 &&
      (result.limit != ForecastLimit::steps || settings.schedule == Schedule::constant))
    lines.push_back(std::format("The kernel cannot say how many steps it takes: {}.",
                                explain(result, settings)));
  if (result.steps_to_stay > result.steps_to_tolerance) {
    lines.push_back(std::format(
        "With momentum, the kernel's residual stays within the tolerance only from step {}.",
        with_commas(result.steps_to_stay.value_or(0))));
  }
  if (result.best) lines.push_back(describe_best(result, *result.best, settings));
  lines.push_back(std::format(
      "The learning rate is {:.6g}; the kernel's stable limit{} is {:.6g}.", result.learning_rate,
      result.epoch_steps > 1 ? " for these batches" : "", result.max_learning_rate));
  if (result.epoch_steps > 1 && settings.loss == Loss::cross_entropy)
    lines.emplace_back(
        "Under the cross-entropy, the kernel's answer leaves out the batches' noise.");
  const bool has_floor = settings.loss != Loss::cross_entropy && settings.weight_decay == 0;
  if (has_floor && (!result.real || result.floor > 1.001 * result.real->floor))
    lines.push_back(describe_floor(result.floor));
  if (has_point_at_kink(request.net.network, request.problem.x)) {
    lines.emplace_back(
        "A point lies at the origin, where every unit starts at its kink, and the real network may "
        "never fit it; --bias gaussian avoids that.");
  }
  const bool cut_short =
      result.limit != ForecastLimit::none && result.limit != ForecastLimit::steps;
  if (cut_short && !(result.real && result.limit == ForecastLimit::cancelled)) {
    lines.push_back(
        std::format("The kernel's curve is resolved up to step {}: {}.",
                    with_commas(result.best ? std::min(result.resolved_steps, result.tested_steps)
                                            : result.resolved_steps),
                    explain(result, settings)));
  }
  return lines;
}

// The networks side by side, for each decade and the last step, unless the user chose the steps.
TextTable side_by_side(const Forecast& result, const ForecastOptions& settings, bool in_full) {
  const bool chosen = !settings.at.empty();
  const RealForecast none;
  const RealForecast& real = result.real ? *result.real : none;
  const Curve& leading = real.curve.empty() ? result.curve : real.curve;
  const Index last = leading.empty() ? 0 : leading.back().step;
  TextTable table{{"step"}};
  const std::size_t columns =
      1 + (real.curve.empty() ? 1 : 2) * (settings.test_y.rows() > 0 ? 2 : 1);
  if (in_full) table.reserve(settings.at.size() + 1);
  std::map<Index, std::size_t> rows;
  for (const Curve* curve : {&real.curve, &result.curve}) {
    for (const CurvePoint& point : *curve) {
      if (!in_full && table.size() > kMostShownRows) break;
      const bool shown = chosen ||
                         (is_decade(point.step) && point.step / 10 < std::max<Index>(last, 1)) ||
                         (point.step == settings.steps && last == settings.steps);
      if (!shown || !rows.emplace(point.step, table.size()).second) continue;
      table.emplace_back().reserve(columns);
      table.back().push_back(with_commas(point.step));
    }
  }
  const auto add_column = [&](const std::string& heading, const auto& points) {
    if (points.empty()) return;
    for (auto& row : table) row.emplace_back("-");
    table[0].back() = heading;
    for (const auto& point : points) {
      if (!rows.contains(point.step)) continue;
      table[rows[point.step]].back() =
          point.loss ? std::format("{:#.3g} ({})", *point.loss, percent(point.accuracy.value_or(0)))
                     : shown_residual({point.step, point.residual, point.error});
    }
  };
  const bool has_loss = settings.loss == Loss::cross_entropy;
  const bool is_wide = settings.kernel.kind == KernelKind::ntk && settings.weight_decay == 0;
  const std::string aside = has_loss                   ? ": loss (accuracy)"
                            : settings.target_loss > 0 ? ": residual"
                                                       : "";
  const std::string test = has_loss ? "on test points" : "its test residual";
  add_column("your network" + aside, real.curve);
  add_column(test, real.test_curve);
  add_column((is_wide ? "infinitely wide" : "linearised") + (real.curve.empty() ? aside : ""),
             result.curve);
  add_column(test, result.test_curve);
  return table;
}

}  // namespace

std::string describe_linear(const Forecast& result, const ForecastOptions& settings) {
  const GoalWords goal(settings);
  const std::string name = linear_name(settings);
  if (result.status == ForecastStatus::none)
    return "No kernel describes Adam, so only training can answer.";
  if (result.status == ForecastStatus::unstable) {
    return std::format("For {}, the learning rate {:.6g} is {} below {:.6g}.", name,
                       result.learning_rate,
                       result.epoch_steps > 1 ? "not safe with these batches: it should be"
                                              : "unstable: it must be",
                       result.max_learning_rate);
  }
  const bool has_ended = settings.schedule != Schedule::constant && !result.steps_to_tolerance &&
                         result.resolved_steps >= settings.steps;
  if ((goal.value == 0 || has_ended) && !result.curve.empty()) {
    const CurvePoint& last = has_ended ? result.path.back() : result.curve.back();
    return std::format("For {}, the {} after {}.", name, describe_state(last),
                       counted(has_ended ? settings.steps : last.step, "step"));
  }
  if (result.status == ForecastStatus::never)
    return std::format("For {}, the {} never falls to {:g}.", name, goal.name, goal.value);
  if (result.steps_to_tolerance) {
    const Index steps = *result.steps_to_tolerance;
    return std::format(
        "For {}, the {} falls to {:g} after {}{}{}{}.", name, goal.name, goal.value,
        counted(steps, "step"),
        result.steps_error > 0 ? " (+/- " + with_commas(result.steps_error) + ")" : "",
        result.epoch_steps > 1 ? ", or " + epochs_of(steps, result.epoch_steps) : "",
        steps > settings.steps ? ", beyond the budget" : "");
  }
  return std::format("For {}, the {} needs more than {} to fall to {:g}.", name, goal.name,
                     counted(result.steps_lower_bound.value_or(0), "step"), goal.value);
}

std::string shown_residual(const CurvePoint& point) {
  if (point.residual >= point.error) return std::format("{:#.3g}", point.residual);
  return std::format("<{:.1g}", 1.5 * (point.residual + point.error));
}

void describe_forecast(const Request& request, ForecastResult& result,
                       const ForecastOptions& settings, Answer& answer) {
  if (result.real)
    answer.lines = result.real_lines = describe_real(*result.real, result.epoch_steps, settings);
  (result.status == ForecastStatus::none ? answer.notes : answer.lines)
      .push_back(describe_linear(result, settings) +
                 (result.trust ? " " + describe_horizon(*result.trust) : ""));
  if (request.problem.gram != nullptr) {
    answer.lines.emplace_back(
        "The model itself can train many times faster or slower; from_torch and from_jax answer "
        "for that.");
  }
  add_headlines(request.problem, result, settings, answer);
  // Beside the real network's answer, the rest is detail.
  std::vector<std::string>& details = result.real ? answer.notes : answer.lines;
  details.append_range(linear_details(request, result, settings));
  if (result.trust) {
    if (const auto remedy = describe_remedy(request.net.network, *result.trust, settings))
      answer.notes.push_back(*remedy);
  }
  if (result.real && result.real->method != RealMethod::linear)
    answer.notes.push_back(describe_real_method(*result.real));
  if (!result.real && settings.trust)
    answer.notes.push_back(std::format("No answer for a real network: {}.", result.why_no_real));
  if ((result.real && !result.real->curve.empty()) || !result.path.empty()) {
    answer.tables.push_back(side_by_side(result, settings, request.is_command));
  } else if (result.status != ForecastStatus::unstable && result.status != ForecastStatus::none) {
    answer.tables.push_back(curve_table(result, settings, request.is_command));
  }
  // Python can always plot, if only empty axes.
  if (request.wants_charts && (result.status != ForecastStatus::unstable || result.real ||
                               !result.batch_sizes.empty() || !request.is_command))
    answer.charts = forecast_charts(result);
  answer.cancelled = result.limit == ForecastLimit::cancelled;
}

}  // namespace tangentia::workflow
