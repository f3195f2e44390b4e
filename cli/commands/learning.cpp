
#include "commands/commands.hpp"
#include "data/samples.hpp"
#include "io/arrays.hpp"
#include "io/images.hpp"
#include "io/text.hpp"
#include "output/exports.hpp"
#include "workflow/settings.hpp"

namespace tangentia::cli {
namespace {

constexpr std::array kTunable{
    "--fourier-scale", "--fourier-features", "--positional", "--omega",      "--depth",
    "--width",         "--bias-std",         "--weight-std", "--activation", "--bias",
    "--learning-rate", "--batch-size",       "--filter",     "--pooling"};

void declare_forecast(FlagList& list, Options& options) {
  add_data_flags(list, options, true);
  add_test_flags(list, options.data);
  add_workflow_flags(list, options, workflow::forecast_interface());
}

Answer answer_forecast(const Options& options) {
  const workflow::Net net = workflow::make_net(options.network);
  const SphereFlags& flags = options.data.sphere;
  if (flags.samples != kInfinitelyMany)
    return run_workflow(options, net, load_data(options, true).problem(), workflow::run_forecast);
  refuse_point_flags(options, "needs a number of --samples");
  workflow::Problem problem;
  problem.target = target_function(flags, options.seed());
  return run_workflow(options, net, problem, [&](const workflow::Request& request) {
    return run_sphere_forecast(request, flags.sphere(), describe_samples(flags));
  });
}

void declare_predict(FlagList& list, Options& options) {
  add_data_flags(list, options, true);
  add_test_flags(list, options.data);
  add_workflow_flags(list, options, workflow::predict_interface());
  Flags(list, "Prediction").text("--out", "FILE", options.out, "Write the predictions as npy");
}

Answer answer_predict(const Options& given) {
  check_matrix_output(given);
  Options options = given;
  options.data.read.test_may_lack_labels = true;
  const workflow::Net net = workflow::make_net(options.network);
  Answer answer =
      run_workflow(options, net, load_data(options, true).problem(), workflow::run_predict);
  if (!options.out.empty() && options.is_first_rank())
    io::write_npy(options.out, answer.fields["predictions"].as<Matrix>());
  return answer;
}

void declare_tune(FlagList& list, Options& options) {
  add_data_flags(list, options, true);
  add_test_flags(list, options.data);
  add_workflow_flags(list, options, workflow::tune_interface());
  Flags(list, "Tuning")
      .text("--out", "FILE", options.out,
            "Write the best network's whole picture as png, or its outputs as npy");
  for (Flag& flag : list) {
    if (!std::ranges::contains(kTunable, flag.name)) continue;
    flag.kind += ",...";
    flag.store = [](const std::string& /*kept in `given`*/) {};
  }
}

workflow::Record listed_candidates(const Options& options) {
  workflow::Record candidates;
  bool varies = false;
  for (const std::string flag : kTunable) {
    if (!options.given.contains(flag)) continue;
    const auto& option =
        *std::ranges::find(workflow::tunable_table(), flag, &workflow::Option::flag);
    workflow::List values;
    for (const std::string_view text : split(options.given.at(flag).back(), ", "))
      values.push_back(about(flag, [&] { return parse_value(option, std::string(text)); }));
    varies |= values.size() != 1;
    candidates.set(option.name, std::move(values));
  }
  if (!varies) {
    refuse(
        "there is nothing to choose from; list candidates, such as --fourier-scale 1,3,10 or "
        "--depth 1,2,3");
  }
  return candidates;
}

Answer answer_tune(const Options& given) {
  const workflow::Record candidates = listed_candidates(given);
  Options options = given;
  if (options.values.has("target_loss")) {
    options.refuse_any({"--out"}, "is for the best stop, and cannot go with --target-loss");
  } else {
    options.data.default_holdout = kDefaultHoldout;
  }
  const std::string out = io::folded(options.out);
  const bool is_png = out.ends_with(".png") || out.ends_with(".jpg") || out.ends_with(".jpeg");
  check_matrix_output(options, is_png ? ".png" : ".npy");
  if (!options.values.get<bool>("trust").value_or(true))
    options.refuse_any({"--out"}, "needs the real network");
  const Data data = load_data(options, true);
  const workflow::Problem problem = data.problem();
  if (is_png && (problem.grid_rows <= 1 || !problem.classes.empty()))
    refuse("only an image gives a picture; end --out in .npy");
  Answer answer =
      run_workflow(options, {options.network}, problem,
                   [&](const workflow::Request& request) { return run_tune(request, candidates); });
  if (options.out.empty() || !options.is_first_rank()) return answer;
  if (answer.arrays["predictions"].is_null())
    refuse("no network was trained, so {} is not written. {}", options.out, answer.lines.back());
  const auto& outputs = answer.arrays["predictions"].as<Matrix>();
  const Matrix ordered = options.data.test_file.empty() && !options.data.sphere.dimension
                             ? problem.in_file_order(outputs)
                             : outputs;
  if (is_png) {
    io::write_png(options.out, {problem.grid_rows, problem.grid_cols, ordered});
  } else {
    io::write_npy(options.out, ordered);
  }
  return answer;
}

void declare_learning_curve(FlagList& list, Options& options) {
  add_data_flags(list, options, true);
  add_test_flags(list, options.data);
  add_workflow_flags(list, options, workflow::learning_curve_interface());
}

Answer answer_learning_curve(const Options& given) {
  Options options = given;
  const workflow::Net net = workflow::make_net(options.network);
  SphereFlags& flags = options.data.sphere;
  const bool is_uniform = flags.dimension && !flags.samples && !flags.grid && flags.arcs.empty() &&
                          flags.density.empty();
  if (!is_uniform && flags.samples != kInfinitelyMany) {
    options.data.default_holdout = kDefaultHoldout;
    return run_workflow(options, net, load_data(options, true).problem(),
                        workflow::run_learning_curve);
  }
  options.given.erase("--label-noise");
  refuse_point_flags(options, "needs a number of --samples");
  const double noise = options.data.label_noise.value_or(0);
  if (flags.polynomial && noise > 0)
    refuse("--label-noise on a --polynomial needs a number of --samples, which set its scale");
  flags.samples = kInfinitelyMany;
  workflow::Problem problem;
  problem.target = target_function(flags, options.seed());
  return run_workflow(options, net, problem, [&](const workflow::Request& request) {
    return run_sphere_learning_curve(request, flags.sphere(), noise, describe_samples(flags));
  });
}

}  // namespace

Command learning_curve_command() {
  return {"learning-curve",
          "How many points do I need?",
          {"wine.csv --label quality --ridge 0.5 --goal 0.7",
           "images.gz --labels labels.gz --limit 2500 --sizes 10000,60000",
           "--sphere 10 --target 'x1 + x2*x3' --goal 0.1"},
          declare_learning_curve,
          answer_learning_curve};
}

Command forecast_command() {
  return {"forecast",
          "How will gradient descent go?",
          {"wine.csv --label quality", "images.gz --labels labels.gz --limit 8000 --depth 3",
           "wine.csv --batch-size 32 --momentum 0.9 --schedule cosine --steps 20000",
           "x.npy --labels y.npy --net two-layer --learning-rate 0.1 --json",
           "--sphere 2 --target 'sin(4*theta)' --net two-layer --weight-std 30 --verify",
           "--sphere 3 --samples inf --target 'abs(x1) + zonal(5)'"},
          declare_forecast,
          answer_forecast,
          true};
}

Command predict_command() {
  return {"predict",
          "What will it output on test points?",
          {"train.csv --test new.csv --csv predictions.csv", "wine.csv --holdout 0.2 --steps 500",
           "wine.csv --holdout 0.2 --kernel nngp --ridge 0.1"},
          declare_predict,
          answer_predict,
          true};
}

Command tune_command() {
  return {"tune",
          "Which setting learns best within my budget?",
          {"photo.png --fourier-scale 1,3,10,30 --steps 2000",
           "photo.png --net pytorch --optimizer adam --fourier-scale 3,10 --learning-rate "
           "1e-3,1e-2 --steps 2000 --out best.png",
           "wine.csv --depth 1,2,4 --bias-std 0.1,1"},
          declare_tune,
          answer_tune};
}

}  // namespace tangentia::cli
