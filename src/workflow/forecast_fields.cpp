#include "workflow/forecast_fields.hpp"

namespace tangentia::workflow {
namespace {

Record test_record(const TestPoint& point) {
  return Record{{"step", point.step}, {"residual", point.residual}, {"error", point.error}}
      .add_present({{"loss", point.loss}, {"accuracy", point.accuracy}});
}

template <class Result>
Table curve_rows(const Result& result) {
  return tabulate(result.curve, [](const CurvePoint& point) {
    return Record{{"step", point.step}, {"residual", point.residual}, {"error", point.error}}
        .add_present({{"loss", point.loss}, {"accuracy", point.accuracy}});
  });
}

template <class Result>
std::optional<Table> test_curve_rows(const Result& result) {
  if (result.test_curve.empty()) return std::nullopt;
  return tabulate(result.test_curve, test_record);
}

Table energy_rows(const Forecast& result) {
  return tabulate(result.energy, [](const EnergyBand& band) {
    return Record{{"first_step", band.first_step},
                  {"last_step", band.last_step},
                  {"eigenvalue", band.eigenvalue},
                  {"share", band.share}};
  });
}

std::optional<Table> batch_rows(const Forecast& result) {
  if (result.batch_sizes.empty()) return std::nullopt;
  return tabulate(result.batch_sizes, [](const BatchChoice& choice) {
    return Record{{"batch_size", choice.size},
                  {"learning_rate", choice.learning_rate},
                  {"steps", choice.steps},
                  {"epochs", choice.epochs}};
  });
}

std::optional<double> in_epochs(std::optional<Index> steps, Index epoch_steps) {
  return steps.transform(
      [&](Index count) { return static_cast<double>(count) / static_cast<double>(epoch_steps); });
}

// Adam has no kernel answer.
template <class T>
auto of_kernel(T Forecast::* member) {
  return [member](ForecastResult& result) {
    return result.status == ForecastStatus::none ? std::nullopt : std::optional(result.*member);
  };
}

Record trust_record(const Trust& trust) {
  return {{"limit", trust.limit},
          {"points", trust.points},
          {"width", trust.width},
          {"output_scale", trust.output_scale}};
}

std::optional<Record> moved_snapshots(Forecast& result) {
  return result.snapshots.empty() ? std::nullopt : std::optional(by_step(result.snapshots));
}

}  // namespace

const FieldTable<const RealResult>& real_fields() {
  using R = const RealResult;
  static const FieldTable<R> fields{
      {"steps_to_tolerance", &R::steps_to_tolerance, "The first step at or below the tolerance"},
      {"epochs_to_tolerance", [](R& r) { return in_epochs(r.steps_to_tolerance, r.epoch_steps); },
       "The same in passes over the points"},
      {"interval", [](R& r) { return List{r.interval.lower, r.interval.upper}; },
       "The least and the most steps that it should take; the latter may be null"},
      {"repeats", [](R& r) { return List(r.repeats.begin(), r.repeats.end()); },
       "With several repeats, the steps of each seed"},
      {"diverged_at", &R::diverged_at, "The step at which it diverged, if it did"},
      {"stalled", &R::stalled, "Whether its residual stopped changing"},
      {"floor", &R::floor, "The residual that no model removes, from equal points"},
      {"best_step", [](R& r) { return member_of(r.best, &TestPoint::step); },
       "The early stop with the least test residual"},
      {"test_residual", [](R& r) { return member_of(r.best, &TestPoint::residual); },
       "At the best step"},
      {"best", [](R& r) { return r.best.transform(test_record); }, "The test curve at that step"},
      {"curve", curve_rows<R>, "The residual and its error, as far as it was followed"},
      {"test_curve", test_curve_rows<R>, "The residual on the test points"},
      {"followed_steps", &R::followed_steps, "Answers beyond this step are estimates"},
      {"method", &R::method,
       "trained, leaps, scaled from another rate, or linear if it could not be followed"},
      {"limit", &R::limit, "What cut the run short: none, steps, effort, memory or cancelled"},
      {"at_edge", &R::at_edge, "Whether it reached the edge of stability"},
      {"gradients", &R::gradients, "That were taken; each costs as much as a step of training"},
      {"effort", &R::effort, "That was spent"},
      {"effort_needed", &R::effort_needed, "If the effort ran out, about what would finish"},
      {"seconds_per_step", &R::seconds_per_step, "Of training on this machine, or 0 if unknown"},
      {"seconds", &R::seconds, "The time taken"}};
  return fields;
}

void add_forecast_fields(ForecastResult& result, const Request& request, Answer& answer) {
  if (result.real) {
    Answer& part = *result.real_part.emplace(std::make_shared<Answer>());
    part.lines = result.real_lines;
    const RealResult real{std::move(*result.real), result.epoch_steps};
    add_fields(real_fields(), real, request, part);
  }
  add_fields(forecast_fields(), result, request, answer);
}

const FieldTable<ForecastResult>& forecast_fields() {
  using R = ForecastResult;
  using enum Shown;
  static const FieldTable<R> fields{
      {"real", &R::real_part,
       "The real network's answer; the fields below are the linearised one's", always,
       "RealForecast | None"},
      {"why_no_real", [](R& r) { return r.real ? std::nullopt : std::optional(r.why_no_real); },
       "The reason, if there is none"},
      {"status", &R::status, "converges, never, unstable, unresolved, or none under Adam"},
      {"limit", &R::limit, "What kept it from the tolerance or from the curve's end, or none"},
      {"learning_rate", &R::learning_rate, "That of the forecast"},
      {"max_learning_rate", of_kernel(&R::max_learning_rate), "Rates below it are stable"},
      {"top_eigenvalue", of_kernel(&R::top_eigenvalue), "Of G / n"},
      {"tolerance", &R::tolerance, "The residual to reach"},
      {"steps_to_tolerance", &R::steps_to_tolerance, "The first step at or below the tolerance"},
      {"epochs_to_tolerance", [](R& r) { return in_epochs(r.steps_to_tolerance, r.epoch_steps); },
       "The same in passes over the points"},
      {"steps_per_epoch", &R::epoch_steps, "1 for the full batch"},
      {"critical_batch_size", &R::critical_batch_size, "Larger batches than this save few steps",
       if_present},
      {"batch_sizes", batch_rows, "The steps and epochs of each, at its best constant rate",
       if_present},
      {"steps_to_stay", &R::steps_to_stay, "With momentum, it stays there from this step on"},
      {"steps_error", &R::steps_error, "An estimated bound on the error of the steps"},
      {"steps_lower_bound", &R::steps_lower_bound, "If unresolved, it takes more steps than this"},
      {"floor", &R::floor, "The residual that no number of steps removes, if it is known"},
      {"resolved_steps", &R::resolved_steps, "Residuals meet the accuracy up to this step"},
      {"curve", curve_rows<Forecast>, "The residual and its error at each step of the curve"},
      {"frequencies", &R::frequencies, "On a sphere, each one's share and steps"},
      {"unresolved_share", [](R& r) { return member_of(r.target, &FrequencySplit::rest); },
       "The share of the target beyond those frequencies", if_present},
      {"uniform", [](R& r) { return member_of(r.target, &FrequencySplit::uniform); },
       "Whether the points are uniform on their sphere", if_present},
      {"energy", energy_rows, "The share that is learned in each decade of steps"},
      {"slower_share", &R::slower_share, "The share that is learned later"},
      {"accuracy", &R::accuracy, "The error allowed on a residual"},
      {"precision", &R::precision, "Of the stored Gram matrix"},
      {"products", &R::products, "Passes over the Gram matrix"},
      {"seconds", &R::seconds, "The time taken", if_present},
      {"best_step", [](R& r) { return member_of(r.best, &TestPoint::step); },
       "The early stop with the least test residual"},
      {"test_residual", [](R& r) { return member_of(r.best, &TestPoint::residual); },
       "At the best step"},
      {"best", [](R& r) { return r.best.transform(test_record); }, "The test curve at that step"},
      {"test_curve", test_curve_rows<Forecast>, "The residual on the test points"},
      {"trusted_steps", [](R& r) { return member_of(r.trust, &Trust::steps); },
       "The real network should follow the forecast up to this step"},
      {"trust", [](R& r) { return r.trust.transform(trust_record); },
       "What parts them then, and the width or the output scale that would help"},
      {"trained", &R::trained, "The real run, if it was verified", if_present, "Training | None"},
      {"steps_ratio", [](R& r) { return member_of(r.agreement, &Agreement::ratio); },
       "Its steps over the forecast's"},
      {"follows", [](R& r) { return member_of(r.agreement, &Agreement::follows); },
       "Whether it agrees with the forecast", if_present},
      {"parted_at", [](R& r) { return member_of(r.agreement, &Agreement::parted_at); },
       "The first step at which it does not"},
      {"snapshots", moved_snapshots, "The outputs by step", as_array}};
  return fields;
}

}  // namespace tangentia::workflow
