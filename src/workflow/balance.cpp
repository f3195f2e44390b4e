#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

// Traces within this factor of each other call for no weights.
constexpr double kEvenTraces = 10;

template <class Items>
List list_of(const Items& items, const auto& value_of) {
  List list;
  for (const auto& item : items) list.emplace_back(std::invoke(value_of, item));
  return list;
}

List curves_of(const Weighting& weighting) {
  return list_of(weighting.curves, [](const Curve& curve) {
    return tabulate(curve, [](const CurvePoint& point) {
      return Record{{"step", point.step}, {"residual", point.residual}, {"error", point.error}};
    });
  });
}

// The term that needs the most weight beyond its own, against the one that needs the least.
struct Gap {
  Index slow = 0;
  Index fast = 0;
  double factor = 1;
};

Gap widest_gap(const Balance& result) {
  std::vector<std::pair<double, Index>> needs;
  for (const auto [i, weight] : std::views::enumerate(result.balanced.weights)) {
    if (!result.terms[i].is_idle) needs.emplace_back(weight / result.before.weights[i], i);
  }
  const auto [least, most] = std::ranges::minmax(needs);
  return {most.second, least.second, most.first / least.first};
}

// Python makes each list a dict by the terms' names.
const FieldTable<Balance>& balance_fields() {
  using R = Balance;
  using enum Shown;
  static const FieldTable<R> fields{
      {"weights", [](R& r) { return list_of(r.balanced.weights, std::identity()); },
       "For each term's mean squared residual", always, "dict[str, float]"},
      {"traces", [](R& r) { return list_of(r.terms, &TermBalance::trace); },
       "The mean diagonal entry of each term's block", always, "dict[str, float]"},
      {"eigenvalues", [](R& r) { return list_of(r.terms, &TermBalance::eigenvalues); },
       "The leading ones of each block over its size", always, "dict[str, Array]"},
      {"blocks", [](R& r) { return list_of(r.terms, &TermBalance::block); },
       "Of the Gram matrix, without weights", as_array, "dict[str, Array]"},
      {"slowest", [](R& r) { return r.terms[widest_gap(r).slow].name; },
       "The term that pulls least under the present weights"},
      {"max_learning_rate", [](R& r) { return r.balanced.max_learning_rate; },
       "The largest at which gradient descent was seen to train, with the new weights"},
      {"learning_rate", [](R& r) { return r.balanced.learning_rate; },
       "A safe one, which the curves are for"},
      {"curves", [](R& r) { return curves_of(r.balanced); },
       "Each term's root mean square residual in the linearised model", always, "dict[str, Table]"},
      {"learning_rate_before", [](R& r) { return r.before.learning_rate; },
       "The same under the present weights"},
      {"curves_before", [](R& r) { return curves_of(r.before); },
       "Under the present weights, at that rate", always, "dict[str, Table]"}};
  return fields;
}

std::vector<std::string> describe_balance(const Balance& result) {
  const Gap gap = widest_gap(result);
  std::vector<std::string> weights;
  for (const auto& [term, weight] : std::views::zip(result.terms, result.balanced.weights))
    weights.push_back(std::format("{:.3g} for \"{}\"", weight, term.name));
  std::vector lines{
      gap.factor < kEvenTraces
          ? std::format("No term is slow now: all pull within a factor of {:.2g} of each other.",
                        gap.factor)
          : std::format(R"(The slow term is "{}": it pulls {} times less than "{}" does.)",
                        result.terms[gap.slow].name,
                        with_commas(std::llround(std::min(gap.factor, 1e18))),
                        result.terms[gap.fast].name),
      std::format("The weights that balance them are {}.", joined(weights, ", ")),
      std::format(
          "With those, gradient descent was seen to train at a rate of {:.2g}; {:.2g} is safe.",
          result.balanced.max_learning_rate, result.balanced.learning_rate),
      std::string("The traces change as the model trains, so renew the weights with a Balancer.")};
  for (const TermBalance& term : result.terms) {
    if (term.is_idle)
      lines.push_back(std::format("Training cannot change \"{}\", so it gets 1.", term.name));
  }
  return lines;
}

TextTable term_table(const Balance& result) {
  // Both end where either does.
  const std::size_t last =
      std::min(result.before.curves[0].size(), result.balanced.curves[0].size()) - 1;
  const std::string step = "at step " + with_commas(result.before.curves[0][last].step);
  TextTable table{{"term", "trace", "top eigenvalue", "weight", "residual now", step, "balanced"}};
  for (const auto [i, term] : std::views::enumerate(result.terms)) {
    auto& row = table.emplace_back(1, term.name);
    for (const double value :
         {term.trace, term.eigenvalues[0], result.balanced.weights[i],
          result.before.curves[i][0].residual, result.before.curves[i][last].residual,
          result.balanced.curves[i][last].residual})
      row.push_back(std::format("{:.3g}", value));
  }
  return table;
}

}  // namespace

Interface balance_interface() {
  return Interface(under("Balance", {{"top", Type::count, "Leading eigenvalues of each block [5]"},
                                     {"steps", Type::count, "The end of the curves [100000]"}}),
                   balance_fields());
}

Answer run_balance(const Request& request, std::span<const Term> terms) {
  BalanceOptions settings;
  request.given.take("top", settings.top);
  request.given.take("steps", settings.steps);
  Balance result = balance(terms, settings, request.execution);
  Answer answer;
  answer.lines = describe_balance(result);
  for (const auto& [term, weight] : std::views::zip(result.terms, result.balanced.weights))
    answer.headlines.emplace_back(std::format("{:.3g}", weight), "weight for " + term.name);
  answer.headlines.emplace_back(std::format("{:.2g}", result.balanced.learning_rate),
                                "safe learning rate");
  answer.tables.push_back(term_table(result));
  answer.notes = {
      request.net.note(),
      "The residuals are root mean squares. Those at a later step are the linearised "
      "model's under gradient descent, with the present weights and with the new ones."};
  answer.charts = balance_charts(result);
  add_fields(balance_fields(), result, request, answer);
  return answer;
}

}  // namespace tangentia::workflow
