#include <format>

#include "commands.hpp"
#include "io/arrays.hpp"
#include "problem.hpp"
#include "sphere_spectrum.hpp"
#include "tangentia/spectrum.hpp"
#include "terminal.hpp"

namespace tangentia::cli {
namespace {

std::string describe_smallest(const Spectrum& result, const SpectrumOptions& settings) {
  if (!result.smallest) {
    return std::format("The smallest is found only up to {} points (--dense-limit).",
                       settings.dense_limit);
  }
  if (*result.smallest == 0) {
    return std::format("The smallest is zero to within rounding (below {:.1e}).",
                       result.resolution);
  }
  return std::format("The smallest is {:.4g}, a condition number of {:.3g}.", *result.smallest,
                     result.leading.values[0] / *result.smallest);
}

void declare_spectrum(FlagList& list, Options& options) {
  add_file_flags(list, options.data);
  add_sphere_flags(list, options.data.sphere);
  add_network_flags(list, options.network);
  add_kernel_flags(list, options.kernel);
  Flags exact(list, "Spectrum of a --sphere without --samples");
  exact.count("--max-frequency", options.max_frequency, "[30]");
  exact.text("--formula", "FORMULA", options.kernel_formula,
             "Your own kernel, in t = x.x' or theta");
  exact.choice("--convention", options.basri_convention,
               "Add the values of Basri et al.'s equations", {{"basri", true}});
  exact.real("--learning-rate", options.learning.learning_rate,
             "For the steps [half the stable limit]");
  exact.real("--tolerance", options.learning.tolerance, "For the steps [0.05]");
  Flags flags(list, "Spectrum on points");
  flags.count("--top", options.top, "Leading eigenvalues wanted [10]");
  flags.count("--dense-limit", options.dense_limit, "Find the smallest one up to N points [5000]");
  flags.text("--out", "FILE", options.out, "Write the eigenvectors as the columns of an npy file");
}

Answer run_spectrum(const Options& options) {
  const SphereFlags& sphere = options.data.sphere;
  const bool has_points =
      sphere.samples || sphere.grid || !sphere.arcs.empty() || options.top || !options.out.empty();
  if (sphere.samples == kInfinitelyMany || (sphere.dimension && !has_points)) {
    refuse_point_flags(options, "needs a number of --samples");
    refuse_flags(options, {"--top", "--out", "--dense-limit"}, "needs a number of --samples");
    return sphere_spectrum_answer(options);
  }
  refuse_flags(
      options, {"--max-frequency", "--formula", "--convention", "--learning-rate", "--tolerance"},
      "is for the exact spectrum: give --sphere, without --samples, --grid, --top or --out");
  check_npy_output(options);
  Answer answer;
  const Problem problem = load_problem(options, false, answer);
  SpectrumOptions settings{.kernel = options.kernel};
  take(settings.top, options.top);
  take(settings.dense_limit, options.dense_limit);
  const Terminal terminal(options);
  const Spectrum result = spectrum(problem.network, problem.x, settings, terminal.execution());
  if (!options.is_first_rank()) return answer;
  const Eigenpairs& pairs = result.leading;
  if (!options.out.empty()) io::write_npy(options.out, transposed(pairs.vectors));

  answer.lines = {std::format("The largest eigenvalue of G/n is {:.7g}.", pairs.values[0]),
                  describe_smallest(result, settings)};
  if (result.cuts_multiplicity()) {
    answer.lines.emplace_back(
        "The last eigenvalue repeats beyond those listed, so its eigenvectors are an arbitrary "
        "part of their space; raise --top for all.");
  }
  if (!pairs.converged) answer.lines.emplace_back("The iteration stopped early; see the errors.");
  TextTable table{{"rank", "eigenvalue", "multiplicity", "error"}};
  Json values = Json::array();
  const Index count = std::ssize(pairs.values);
  for (Index j = 0, next_group = 0; j < count; ++j) {
    const Index multiplicity = result.multiplicities[j];
    if (j == next_group) {
      next_group += multiplicity;
      const bool cut = next_group >= count && result.last_multiplicity_cut;
      table.rows.push_back({std::to_string(j + 1), std::format("{:.7g}", pairs.values[j]),
                            std::format("{}{}", multiplicity, cut ? " or more" : ""),
                            std::format("{:.0e}", pairs.residuals[j])});
    }
    values.push_back({{"value", pairs.values[j]},
                      {"multiplicity", multiplicity},
                      {"error", pairs.residuals[j]}});
  }
  answer.tables.push_back(table);
  answer.charts.push_back(spectrum_chart(result));
  answer.json.update({{"eigenvalues", values},
                      {"last_multiplicity_cut", result.last_multiplicity_cut},
                      {"smallest_eigenvalue", or_null(result.smallest)},
                      {"resolution", result.resolution},
                      {"converged", pairs.converged},
                      {"products", pairs.products}});
  return answer;
}

}  // namespace

Command spectrum_command() {
  return {"spectrum",
          "Which eigenvalues has the kernel?",
          {"--sphere 3 --max-frequency 20 --depth 5", "--sphere 10 --formula 'exp(t)'",
           "wine.csv --top 20 --out vectors.npy"},
          declare_spectrum,
          run_spectrum,
          true};
}

}  // namespace tangentia::cli
