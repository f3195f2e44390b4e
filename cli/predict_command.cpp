#include <cmath>
#include <format>

#include "commands.hpp"
#include "forecast_answer.hpp"
#include "io/arrays.hpp"
#include "tangentia/predict.hpp"
#include "training.hpp"

namespace tangentia::cli {
namespace {

constexpr Index kShownRows = 10;
constexpr std::initializer_list<const char*> kForecastOnly{"--tolerance", "--precision",
                                                           "--max-products"};

void declare_predict(FlagList& list, Options& options) {
  add_forecast_flags(list, options, "until convergence");
  for (Flag& flag : list) {
    if (std::ranges::contains(kForecastOnly, flag.name)) flag.heading.clear();
  }
  Flags flags(list, "Prediction");
  flags.text("--out", "FILE", options.out, "Write the predictions as npy");
  flags.count("--dense-limit", options.dense_limit,
              "Solve exactly up to N points, or for variances; else iterate [10000]");
}

Index largest_of(std::span<const double> row) {
  return std::ranges::max_element(row) - row.begin();
}

// What is known of the points that are predicted, in the target's own units.
struct Predicted {
  Matrix outputs;
  Matrix truth;
  Vector variances;
  std::vector<std::string> classes;
  std::vector<Index> origins;  // Among the rows of their file.

  [[nodiscard]] std::vector<Json> rows(Index most) const {
    const Index spreads = std::ssize(variances) / outputs.rows();
    Json headings{"row"};
    if (!classes.empty()) headings.push_back("class");
    for (Index c = 0; c < outputs.cols(); ++c) {
      headings.push_back(!classes.empty()      ? "score of " + classes[c]
                         : outputs.cols() == 1 ? "prediction"
                                               : std::format("prediction {}", c + 1));
    }
    for (Index c = 0; c < spreads; ++c) headings.push_back("variance");
    const bool has_truth = truth.cols() == 1 || (truth.cols() > 0 && !classes.empty());
    if (has_truth) headings.push_back("target");
    std::vector<Json> table{headings};
    for (Index i = 0; i < std::min(most, outputs.rows()); ++i) {
      Json& row = table.emplace_back(Json::array({origins[i] + 1}));
      if (!classes.empty()) row.push_back(classes[largest_of(outputs.row(i))]);
      for (const double value : outputs.row(i)) row.push_back(value);
      for (Index c = 0; c < spreads; ++c) row.push_back(variances[i * spreads + c]);
      if (has_truth)
        row.push_back(classes.empty() ? Json(truth(i, 0))
                                      : Json(classes[largest_of(truth.row(i))]));
    }
    return table;
  }
};

TextTable first_rows(const Predicted& predicted) {
  TextTable table;
  for (const Json& row : predicted.rows(kShownRows)) {
    auto& cells = table.headings.empty() ? table.headings : table.rows.emplace_back();
    for (const Json& cell : row)
      cells.push_back(cell.is_string() ? cell.get<std::string>()
                                       : std::format("{:.6g}", cell.get<double>()));
    cells.resize(std::min<std::size_t>(cells.size(), predicted.classes.empty() ? 6 : 2));
  }
  return table;
}

void add_scores(const Predicted& predicted, const std::string& points, Answer& answer) {
  if (predicted.truth.cols() == 0) {
    answer.lines.push_back(std::format("Predicted {}.", points));
  } else if (!predicted.classes.empty()) {
    const double share = accuracy(predicted.outputs, predicted.truth);
    answer.json["accuracy"] = share;
    answer.lines.push_back(std::format("The accuracy on {} is {}.", points, percent(share)));
  } else {
    Matrix errors = predicted.outputs;
    std::ranges::transform(errors.values(), predicted.truth.values(), errors.data(), std::minus{});
    const double rmse = norm(errors) / std::sqrt(errors.size());
    answer.json["rmse"] = rmse;
    answer.lines.push_back(
        std::format("The root mean square error on {} is {:.4g}.", points, rmse));
  }
}

void add_json(const Predicted& predicted, Json& json) {
  Json& values = json["predictions"] = Json::array();
  for (Index i = 0; i < predicted.outputs.rows(); ++i) {
    const auto row = predicted.outputs.row(i);
    values.push_back(row.size() == 1 ? Json(row[0]) : Json(Vector(row.begin(), row.end())));
  }
  for (Index i = 0; i < predicted.outputs.rows() && !predicted.classes.empty(); ++i) {
    json["classes"].push_back(predicted.classes[largest_of(predicted.outputs.row(i))]);
  }
  for (const Index origin : predicted.origins) json["rows"].push_back(origin + 1);
  if (!predicted.variances.empty()) json["variances"] = predicted.variances;
}

Answer run_predict(const Options& given) {
  check_npy_output(given);
  refuse_flags(given, kForecastOnly, "is for forecast; predict takes --steps and --accuracy");
  Options options = given;
  options.data.read.test_may_lack_labels = true;
  const ForecastOptions learning = forecast_options(options);
  if (!options.learning.steps)
    refuse_flags(options, {"--learning-rate", "--momentum"},
                 "does not change where training converges; give --steps too");
  if (options.learning.steps)
    refuse_flags(options, {"--dense-limit"}, "is for convergence, not --steps");
  Answer answer;
  const Problem problem = load_problem(options, true, answer);
  const bool on_test = problem.test_x.rows() > 0;
  const Terminal terminal(options);
  PredictOptions settings{options.learning.steps, learning.learning_rate, learning.loss,
                          learning.momentum,      learning.accuracy,      options.kernel};
  take(settings.dense_limit, options.dense_limit);
  if (options.kernel.kind == KernelKind::nngp && !settings.steps) {
    settings.variance = fits_densely(problem.x.rows(), terminal.execution());
    if (!settings.variance)
      answer.notes.emplace_back(
          "There are no variances: they need the whole Gram matrix in memory.");
  }
  const Stopwatch stopwatch;
  Prediction result = predict(problem.network, problem.x, problem.y,
                              on_test ? problem.test_x : problem.x, settings, terminal.execution());
  if (!options.is_first_rank()) return answer;
  if (result.products > 0 && !settings.steps) {
    answer.notes.push_back(std::format(
        "Method: conjugate gradients; {} left an error of {:.1e} in {}.",
        io::counted(result.products, "product"), result.error, duration(stopwatch.seconds())));
  }
  answer.json.update({{"steps", or_null(settings.steps)},
                      {"products", result.products},
                      {"learning_rate", or_null(result.learning_rate)},
                      {"rank", or_null(result.rank)},
                      {"error", result.error},
                      {"seconds", stopwatch.seconds()}});
  if (options.wants_charts()) {
    const Snapshot snapshot{settings.steps.value_or(kMaxSteps), result.outputs};
    add_function_chart(problem, {&snapshot, 1}, answer);
  }

  Predicted predicted{std::move(result.outputs), on_test ? problem.test_y : problem.y,
                      std::move(result.variances), problem.class_names,
                      on_test ? problem.test_rows : problem.rows};
  if (const std::optional<Scaler>& scaler = problem.target_scaler) {
    scaler->restore(predicted.outputs.view());
    if (predicted.truth.cols() > 0) scaler->restore(predicted.truth.view());
    Vector variances;
    for (const double variance : predicted.variances) {
      for (const double divisor : scaler->divisors())
        variances.push_back(variance * divisor * divisor);
    }
    predicted.variances = variances;
    answer.notes.emplace_back("Predictions are in the target's own units.");
  }
  add_scores(predicted,
             io::counted(predicted.outputs.rows(), on_test ? "test point" : "training point"),
             answer);
  answer.lines.push_back(std::format(
      "That is the linearised network's fit {}.",
      settings.steps ? "after " + io::counted(*settings.steps, "step") : "at convergence"));
  if (result.rank && result.rank < problem.x.rows()) {
    answer.lines.push_back(
        std::format("The kernel has only rank {} on these points, so the fit is by least squares. "
                    "If the target is noisy, add a --ridge.",
                    io::with_commas(*result.rank)));
  }
  if (result.error > settings.accuracy)
    answer.lines.push_back(std::format(
        "The predictions are resolved only to {} of the target's size.", percent(result.error)));
  answer.tables.push_back(first_rows(predicted));
  if (predicted.outputs.rows() > kShownRows)
    answer.notes.emplace_back("--csv, --out or --json gives every row.");
  if (options.wants_charts() && predicted.truth.cols() == 1)
    answer.charts.push_back(prediction_chart(predicted.outputs, predicted.truth));
  if (!options.out.empty()) io::write_npy(options.out, predicted.outputs);
  if (options.json) add_json(predicted, answer.json);
  answer.rows = [predicted = std::move(predicted)] {
    return predicted.rows(predicted.outputs.rows());
  };
  return answer;
}

}  // namespace

Command predict_command() {
  return {"predict",
          "What will it output on test points?",
          {"train.csv --test new.csv --csv predictions.csv", "wine.csv --holdout 0.2 --steps 500",
           "wine.csv --holdout 0.2 --kernel nngp --ridge 0.1"},
          declare_predict,
          run_predict,
          true};
}

}  // namespace tangentia::cli
