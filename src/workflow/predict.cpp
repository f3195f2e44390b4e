#include <cmath>
#include <numeric>

#include "core/require.hpp"
#include "dynamics/rule.hpp"
#include "tangentia/predict.hpp"
#include "workflow/function_chart.hpp"
#include "workflow/headlines.hpp"
#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

constexpr Index kShownRows = 10;

// What is known of the points that are predicted, in the target's own units.
struct Predicted : Prediction {
  Matrix truth;
  std::vector<std::string> classes;
  std::vector<Index> origins;  // Among the rows of their file.
  std::optional<Index> steps;
  double seconds = 0;

  [[nodiscard]] const std::string& class_of(std::span<const double> row) const {
    return classes[std::ranges::max_element(row) - row.begin()];
  }

  [[nodiscard]] std::vector<List> rows(Index most) const {
    const Index spreads = std::ssize(variances) / outputs.rows();
    List headings{"row"};
    if (!classes.empty()) headings.emplace_back("class");
    for (Index c = 0; c < outputs.cols(); ++c) {
      headings.emplace_back(!classes.empty()      ? "score of " + classes[c]
                            : outputs.cols() == 1 ? "prediction"
                                                  : std::format("prediction {}", c + 1));
    }
    for (Index c = 0; c < spreads; ++c) headings.emplace_back("variance");
    const bool has_truth = truth.cols() == 1 || (truth.cols() > 0 && !classes.empty());
    if (has_truth) headings.emplace_back("target");
    std::vector<List> table{headings};
    for (Index i = 0; i < std::min(most, outputs.rows()); ++i) {
      List& row = table.emplace_back(1, origins[i] + 1);
      if (!classes.empty()) row.emplace_back(class_of(outputs.row(i)));
      for (const double value : outputs.row(i)) row.emplace_back(value);
      for (Index c = 0; c < spreads; ++c) row.emplace_back(variances[i * spreads + c]);
      if (has_truth)
        row.push_back(classes.empty() ? Value(truth(i, 0)) : Value(class_of(truth.row(i))));
    }
    return table;
  }
};

TextTable first_rows(const Predicted& predicted) {
  TextTable table;
  for (const List& row : predicted.rows(kShownRows)) {
    auto& cells = table.emplace_back();
    for (const Value& cell : row) {
      const double* number = std::get_if<double>(&cell.content);
      cells.push_back(number != nullptr ? std::format("{:.6g}", *number) : cell.text());
    }
    cells.resize(std::min<std::size_t>(cells.size(), predicted.classes.empty() ? 6 : 2));
  }
  return table;
}

std::optional<double> share_right(const Predicted& predicted) {
  if (predicted.truth.cols() == 0 || predicted.classes.empty()) return std::nullopt;
  return accuracy(predicted.outputs, predicted.truth);
}

std::optional<double> root_mean_square_error(const Predicted& predicted) {
  if (predicted.truth.cols() == 0 || !predicted.classes.empty()) return std::nullopt;
  Matrix errors = predicted.outputs;
  std::ranges::transform(errors.values(), predicted.truth.values(), errors.data(), std::minus{});
  return norm(errors) / std::sqrt(errors.size());
}

std::optional<List> chosen_classes(const Predicted& predicted) {
  if (predicted.classes.empty()) return std::nullopt;
  List chosen;
  for (Index i = 0; i < predicted.outputs.rows(); ++i)
    chosen.emplace_back(predicted.class_of(predicted.outputs.row(i)));
  return chosen;
}

const FieldTable<const Predicted>& prediction_fields() {
  using R = const Predicted;
  using enum Shown;
  static const FieldTable<R> fields{
      {"steps", &R::steps, "Those of training, unless it converged"},
      {"products", &R::products, "Passes over the Gram matrix"},
      {"learning_rate", &R::learning_rate, "That of the steps"},
      {"rank", &R::rank, "Of an exact solve; below the number of points, it is by least squares"},
      {"error", &R::error, "How far the predictions may be off, relative to the target's size"},
      {"seconds", &R::seconds, "The time taken"},
      {"accuracy", share_right, "The share of classes that are right", if_present},
      {"rmse", root_mean_square_error, "The root mean square error", if_present},
      {"predictions", &R::outputs, "The outputs at the test points"},
      {"classes", chosen_classes, "The class of each", if_present, "NDArray[Any] | None"},
      {"rows",
       [](R& r) {
         return r.origins | std::views::transform([](Index row) { return row + 1; }) |
                std::ranges::to<std::vector>();
       },
       "Where each is in its file", as_json},
      {"variances",
       [](R& r) { return r.variances.empty() ? std::nullopt : std::optional(r.variances); },
       "Those of a Gaussian process with this kernel", if_present}};
  return fields;
}

PredictOptions predict_options(const Request& request, Answer& answer) {
  const Given& given = request.given;
  const char* reason = "is for forecast; predict takes --steps and --accuracy";
  given.refuse_any({"tolerance", "max_products"}, reason);
  if (!request.net.network.convolution) given.refuse_any({"precision"}, reason);
  const ForecastOptions learning = forecast_options(request);
  if (!is_plain(learning)) {
    refuse(
        "predict is for full-batch gradient descent at one rate on a squared loss; forecast and "
        "train take Adam, mini-batches, weight decay, schedules, a target loss and the "
        "cross-entropy");
  }
  PredictOptions options{given.get<Index>("steps"), learning.learning_rate, learning.loss,
                         learning.momentum,         learning.accuracy,      learning.kernel};
  if (options.steps) {
    given.refuse_any({"dense_limit"}, "is for convergence, not --steps");
  } else if (options.learning_rate || options.momentum != 0) {
    given.refuse_any({"learning_rate", "momentum"},
                     "does not change where training converges; give --steps too");
  }
  given.take("dense_limit", options.dense_limit);
  given.take("variance", options.variance);
  if (!given.has("variance") && options.kernel.kind == KernelKind::nngp && !options.steps) {
    options.variance = fits_densely(request.problem.x.rows(), request.execution);
    if (!options.variance)
      answer.notes.emplace_back(
          "There are no variances: they need the whole Gram matrix in memory.");
  }
  return options;
}

void restore_units(const Scaler& scaler, Predicted& predicted) {
  scaler.restore(predicted.outputs.view());
  if (predicted.truth.cols() > 0) scaler.restore(predicted.truth.view());
  Vector variances;
  for (const double variance : predicted.variances) {
    for (const double divisor : scaler.divisors())
      variances.push_back(variance * divisor * divisor);
  }
  predicted.variances = variances;
}

void describe_prediction(const Request& request, const Predicted& result,
                         const PredictOptions& settings, Answer& answer) {
  const Problem& problem = request.problem;
  const std::string points =
      counted(result.outputs.rows(), problem.has_test() ? "test point" : "training point");
  const std::optional<double> error = root_mean_square_error(result);
  if (const std::optional<double> share = share_right(result)) {
    answer.lines.push_back(std::format("The accuracy on {} is {}.", points, percent(*share)));
    answer.headlines.emplace_back(percent(*share), "accuracy on " + points);
  } else if (error) {
    answer.lines.push_back(
        std::format("The root mean square error on {} is {:.4g}.", points, *error));
    if (const double residual = *error * std::sqrt(result.truth.size()) / norm(result.truth);
        psnr_of(residual, problem))
      add_score(problem, residual, {}, "of the fit", answer);
    answer.headlines.emplace_back(std::format("{:.4g}", *error),
                                  "root mean square error on " + points);
  } else {
    answer.lines.push_back(std::format("Predicted {}.", points));
    answer.headlines.emplace_back(with_commas(result.outputs.rows()), "predictions");
  }
  answer.lines.push_back(describe_fit(request.net, settings.steps));
  if (result.rank && result.rank < problem.points()) {
    answer.lines.push_back(
        std::format("The kernel has only rank {} on these points, so the fit is by least squares. "
                    "If the target is noisy, add a --ridge.",
                    with_commas(*result.rank)));
  }
  if (result.error > settings.accuracy)
    answer.lines.push_back(std::format(
        "The predictions are resolved only to {} of the target's size.", percent(result.error)));
  answer.tables.push_back(first_rows(result));
}

}  // namespace

Interface predict_interface() {
  return Interface(
      hiding(forecast_table("until convergence"),
             {"tolerance", "max_products", "optimizer", "batch_size", "weight_decay", "schedule",
              "warmup", "target_loss"}) +
          under("Prediction",
                {{"dense_limit", Type::count,
                  "Solve exactly up to this many points, or for variances; else iterate [10000]"},
                 {"variance", Type::on_off,
                  "Add a Gaussian process's variances [off; the command: on for nngp]"}}),
      prediction_fields(), data_fields());
}

Answer run_predict(const Request& request) {
  const Problem& problem = request.problem;
  Answer answer = begin_answer(request);
  const PredictOptions settings = predict_options(request, answer);
  const bool on_test = problem.has_test();
  if (const MatrixView truth = problem.test_y; truth.rows() > 0) {
    require(problem.has_test(), "test_y needs test points");
    require_data(truth, "the test target");
    require(truth.rows() == problem.test_points() && truth.cols() == problem.y.cols(),
            "the test target needs a row for each test point, and the target's columns");
  }
  announce_kernel(request, {&request.net.network, 1});
  const Stopwatch stopwatch;
  const auto kept = std::make_shared<Predicted>(
      problem.has_own_system()
          ? predict(*own_system(problem, settings.kernel.ridge), problem.y, settings,
                    request.execution)
          : predict(request.net.network, problem.x, problem.y, on_test ? problem.test_x : problem.x,
                    settings, request.execution),
      Matrix(on_test ? problem.test_y : problem.y), problem.classes,
      on_test ? problem.test_rows : problem.rows, settings.steps);
  Predicted& result = *kept;
  result.seconds = stopwatch.seconds();
  if (result.origins.empty()) {
    result.origins.resize(result.outputs.rows());
    std::ranges::iota(result.origins, 0);
  }
  if (!result.rank && result.products > 0 && !settings.steps) {
    answer.notes.push_back(
        std::format("Method: conjugate gradients; {} left an error of {:.1e} in {}.",
                    counted(result.products, "product"), result.error, duration(result.seconds)));
  }
  if (request.wants_charts) {
    const Snapshot snapshot{settings.steps.value_or(kMaxSteps), result.outputs};
    add_function_chart(problem, {&snapshot, 1}, "The kernel", answer);
  }
  if (problem.target_scaler) {
    restore_units(*problem.target_scaler, result);
    answer.notes.emplace_back("Predictions are in the target's own units.");
  }
  describe_prediction(request, result, settings, answer);
  if (request.is_command && result.outputs.rows() > kShownRows)
    answer.notes.emplace_back("--csv, --out or --json gives every row.");
  if (request.wants_charts && result.truth.cols() == 1)
    answer.charts.push_back(prediction_chart(result.outputs, result.truth));
  add_fields(prediction_fields(), std::as_const(result), request, answer);
  answer.rows = [kept] { return kept->rows(kept->outputs.rows()); };
  return answer;
}

}  // namespace tangentia::workflow
