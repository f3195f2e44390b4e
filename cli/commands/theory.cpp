
#include "commands/commands.hpp"
#include "io/arrays.hpp"
#include "io/formula.hpp"
#include "output/exports.hpp"
#include "workflow/settings.hpp"

namespace tangentia::cli {
namespace {

// No more points are drawn, however many the theorems are evaluated for.
constexpr Index kMostDrawn = 8000;

void declare_spectrum(FlagList& list, Options& options) {
  add_data_flags(list, options, false);
  add_workflow_flags(list, options, workflow::sphere_spectrum_interface());
  Flags(list, list.back().heading)
      .text("--formula", "FORMULA", options.kernel_formula,
            "Your own kernel, in t = x.x' or theta");
  add_workflow_flags(list, options, workflow::spectrum_interface());
  Flags(list, list.back().heading)
      .text("--out", "FILE", options.out, "Write the eigenvectors as the columns of an npy file");
}

Answer answer_spectrum(const Options& options) {
  const SphereFlags& sphere = options.data.sphere;
  const workflow::Net net = workflow::make_net(options.network);
  const bool has_points = sphere.samples || sphere.grid || !sphere.arcs.empty() ||
                          !sphere.density.empty() || options.values.has("top") ||
                          !options.out.empty();
  if (sphere.samples == kInfinitelyMany || (sphere.dimension && !has_points)) {
    refuse_point_flags(options, "needs a number of --samples");
    options.refuse_any({"--top", "--out", "--dense-limit"}, "needs a number of --samples");
    workflow::Formula formula{.text = options.kernel_formula};
    if (!formula.text.empty()) formula.of_cosine = io::function_of_cosine(formula.text);
    return run_workflow(options, net, {}, [&](const workflow::Request& request) {
      return run_sphere_spectrum(request, sphere.sphere(), formula);
    });
  }
  options.refuse_any(
      {"--max-frequency", "--formula", "--convention", "--learning-rate", "--tolerance"},
      "is for the exact spectrum: give --sphere, without --samples, --grid, --top or --out");
  check_matrix_output(options);
  Answer answer =
      run_workflow(options, net, load_data(options, false).problem(), workflow::run_spectrum);
  if (!options.out.empty() && options.is_first_rank())
    io::write_npy(options.out, answer.arrays["eigenvectors"].as<Matrix>());
  return answer;
}

void declare_bounds(FlagList& list, Options& options) {
  add_option_flags(list, workflow::bounds_interface().options, options.values);
  add_data_flags(list, options, true);
  add_option_flags(list, workflow::network_table(), options.network);
}

// Unless the flags ask for something else, this is Su and Yang's own experiment.
Answer answer_bounds(const Options& given) {
  Options options = given;
  SphereFlags& sphere = options.data.sphere;
  Index degree = sphere.polynomial.value_or(BoundsOptions().degree);
  options.values.take("degree", degree);
  if (sphere.dimension && sphere.target.empty() && !sphere.polynomial) sphere.polynomial = degree;
  if (sphere.samples > kMostDrawn)
    options.values.set("samples", std::exchange(sphere.samples, kMostDrawn));
  const workflow::Net net = workflow::make_net(options.network, for_bounds);
  return run_workflow(
      options, net, load_data(options, true).problem(),
      [&](const workflow::Request& request) { return run_bounds(request, degree); });
}

void declare_kernel(FlagList& list, Options& options) {
  add_data_flags(list, options, false);
  add_workflow_flags(list, options, workflow::kernel_interface());
  Flags flags(list, "Kernel");
  flags.text("--test", "FILE", options.data.test_file,
             "Compute K(test, FILE), one row a test point");
  flags.text("--out", "FILE", options.out, "Where to write the matrix, as npy");
}

Answer answer_kernel(const Options& options) {
  options.refuse_any({"--csv"}, "would be slow and large for a matrix; --out writes it as npy");
  check_matrix_output(options);
  const workflow::Net net = workflow::make_net(options.network);
  Answer answer = run_workflow(
      options, net, load_data(options, false).problem(),
      [&](const workflow::Request& request) { return run_kernel(request, options.out); });
  if (!options.out.empty()) io::write_npy(options.out, answer.arrays["matrix"].as<Matrix>());
  return answer;
}

}  // namespace

Command spectrum_command() {
  return {"spectrum",
          "Which eigenvalues has the kernel?",
          {"--sphere 3 --max-frequency 20 --depth 5", "--sphere 10 --formula 'exp(t)'",
           "wine.csv --top 20 --out vectors.npy"},
          declare_spectrum,
          answer_spectrum,
          true};
}

Command bounds_command() {
  return {"bounds",
          "What do the theorems guarantee?",
          {"--sphere 3 --degree 2", "--sphere 5 --samples 1e7 --width 4000 --delta 0.01",
           "wine.csv --label quality --scale unit"},
          declare_bounds,
          answer_bounds};
}

Command kernel_command() {
  return {
      "kernel",
      "Compute the Gram matrix",
      {"x.npy --depth 3 --out gram.npy", "x.npy --test other.npy --kernel nngp --out cross.npy"},
      declare_kernel,
      answer_kernel};
}

}  // namespace tangentia::cli
