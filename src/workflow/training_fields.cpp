#include "workflow/training_fields.hpp"

namespace tangentia::workflow {
namespace {

Record fit_record(Index step, const Fit& fit) {
  return Record{{"step", step}, {"residual", fit.residual}, {"loss", fit.loss}}.add_present(
      {{"accuracy", fit.accuracy}});
}

Record reading_record(const Reading& reading, std::span<const Index> frequencies) {
  Record record = fit_record(reading.step, reading.fit);
  record.add_present({{"distance", reading.distance},
                      {"flips", reading.flips},
                      {"dead_units", reading.dead_units},
                      {"drift", reading.drift}});
  for (const auto [k, size] : std::views::zip(frequencies, reading.components))
    record.set(std::format("k={}", k), size);
  return record;
}

std::optional<Record> last_reading(const TrainingResult& result) {
  if (!result.last) return std::nullopt;
  Record record = reading_record(*result.last, result.frequencies);
  if (result.last->test) record.set("test", fit_record(result.steps, *result.last->test));
  return record;
}

Table reading_rows(const TrainingResult& result) {
  return tabulate(result.curve, [&](const Reading& reading) {
    return reading_record(reading, result.frequencies);
  });
}

std::optional<Table> test_reading_rows(const Training& result) {
  if (result.curve.empty() || !result.curve[0].test) return std::nullopt;
  return tabulate(result.curve, [](const Reading& reading) {
    return fit_record(reading.step, reading.test.value_or(Fit{}));
  });
}

std::optional<List> component_curves(const TrainingResult& result) {
  List curves;
  for (const auto [i, steps] : std::views::enumerate(result.component_steps)) {
    Table curve = tabulate(result.curve, [i](const Reading& reading) {
      return Record{{"step", reading.step},
                    {"residual", reading.components.empty() ? NAN : reading.components[i]}};
    });
    curves.emplace_back(Record{{"k", result.frequencies[i]}, {"steps", steps}, {"curve", curve}});
  }
  return curves.empty() ? std::nullopt : std::optional(curves);
}

Record component_steps(const TrainingResult& result) {
  Record record;
  for (const auto [k, steps] : std::views::zip(result.frequencies, result.component_steps))
    record.set(std::to_string(k), steps);
  return record;
}

List moved_weights(Training& result) {
  List layers;
  for (LayerWeights& layer : result.weights) {
    List both(2);
    both[0] = std::move(layer.weights);
    both[1] = std::move(layer.bias);
    layers.emplace_back(std::move(both));
  }
  return layers;
}

}  // namespace

const FieldTable<TrainingResult>& training_fields() {
  using R = TrainingResult;
  using enum Shown;
  static const FieldTable<R> fields{
      {"stop_reason", &R::stop, "converged, out_of_steps, diverged or cancelled"},
      {"steps", &R::steps, "Those that were taken"},
      {"steps_to_tolerance", &R::steps_to_tolerance, "The first step at or below the tolerance"},
      {"learning_rate", &R::learning_rate, "That of the run"},
      {"restarts", &R::restarts, "After runs that diverged at a default rate"},
      {"final", last_reading, "The reading at the last weights, unless the run diverged"},
      {"peak_residual", &R::peak_residual, "The largest on the way"},
      {"curve", reading_rows, "The fit and the monitors at each step of the curve"},
      {"test_curve", test_reading_rows, "The fit of the test points at those steps"},
      {"frequencies", component_curves, "The curve of each that was followed", if_present},
      {"frequency_steps", component_steps, "When each fell to the tolerance", as_array},
      {"engine", &R::engine, "What computed the gradients"},
      {"precision", &R::precision, "Of the weights"},
      {"seconds_per_step", &R::seconds_per_step, "Without the set-up and the readings"},
      {"snapshots", [](R& r) { return by_step(r.snapshots); }, "The outputs by step", as_array},
      {"weights", moved_weights, "Each layer's last (W, b), before its multipliers", as_array}};
  return fields;
}

}  // namespace tangentia::workflow
