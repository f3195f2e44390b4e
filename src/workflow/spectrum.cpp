
#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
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

TextTable distinct_eigenvalues(const Spectrum& result) {
  const Eigenpairs& pairs = result.leading;
  TextTable table{{"rank", "eigenvalue", "multiplicity", "error"}};
  const Index count = std::ssize(pairs.values);
  for (Index j = 0; j < count; j += result.multiplicities[j]) {
    const Index multiplicity = result.multiplicities[j];
    const bool cut = j + multiplicity >= count && result.last_multiplicity_cut;
    table.push_back({std::to_string(j + 1), std::format("{:.7g}", pairs.values[j]),
                     std::format("{}{}", multiplicity, cut ? " or more" : ""),
                     std::format("{:.0e}", pairs.residuals[j])});
  }
  return table;
}

Table eigenpair_rows(const Spectrum& result) {
  return tabulate(std::views::iota(0Z, std::ssize(result.leading.values)), [&](Index j) {
    return Record{{"value", result.leading.values[j]},
                  {"multiplicity", result.multiplicities[j]},
                  {"error", result.leading.residuals[j]}};
  });
}

const FieldTable<Spectrum>& spectrum_fields() {
  using R = Spectrum;
  using enum Shown;
  static const FieldTable<R> fields{
      {"eigenvalues", eigenpair_rows, "With their multiplicities and errors", as_json},
      {"eigenvalues", [](R& r) { return r.leading.values; }, "The leading ones of G / n", as_array},
      {"multiplicities", &R::multiplicities, "How many equal each, within their errors", as_array},
      {"errors", [](R& r) { return r.leading.residuals; }, "Of each eigenvalue", as_array},
      {"eigenvectors", [](R& r) { return transposed(r.leading.vectors); }, "As columns", as_array},
      {"cuts_multiplicity", &R::cuts_multiplicity, "The last is listed less often than it occurs"},
      {"last_multiplicity_cut", &R::last_multiplicity_cut, "It may occur more often than is said"},
      {"smallest_eigenvalue", &R::smallest, "0 if it is below the resolution"},
      {"resolution", &R::resolution, "Smaller eigenvalues cannot be told from zero"},
      {"converged", [](R& r) { return r.leading.converged; }, "The iteration ran to its end"},
      {"products", [](R& r) { return r.leading.products; }, "Passes over the Gram matrix"}};
  return fields;
}

}  // namespace

Interface spectrum_interface() {
  return Interface(kernel_table() + under("Spectrum on points",
                                          {{"top", Type::count, "Leading eigenvalues wanted [10]"},
                                           {"dense_limit", Type::count,
                                            "Find the smallest up to this many points [5000]"}}),
                   spectrum_fields(), data_fields());
}

Answer run_spectrum(const Request& request) {
  const Problem& problem = request.problem;
  SpectrumOptions settings{.kernel = kernel_options(request)};
  request.given.take("top", settings.top);
  request.given.take("dense_limit", settings.dense_limit);
  Answer answer = begin_answer(request);
  announce_kernel(request, {&request.net.network, 1});
  Spectrum result =
      problem.has_own_system()
          ? spectrum(*own_system(problem, settings.kernel.ridge), settings, request.execution)
          : spectrum(request.net.network, problem.x, settings, request.execution);
  const Eigenpairs& pairs = result.leading;
  answer.lines = {std::format("The largest eigenvalue of G/n is {:.7g}.", pairs.values[0]),
                  describe_smallest(result, settings)};
  answer.headlines.emplace_back(std::format("{:.4g}", pairs.values[0]),
                                "largest eigenvalue of G/n");
  if (result.smallest)
    answer.headlines.emplace_back(std::format("{:.3g}", *result.smallest), "smallest eigenvalue");
  if (result.cuts_multiplicity()) {
    answer.lines.emplace_back(
        "The last eigenvalue repeats beyond those listed, so its eigenvectors are an arbitrary "
        "part of their space; raise --top for all.");
  }
  if (!pairs.converged) answer.lines.emplace_back("The iteration stopped early; see the errors.");
  answer.tables.push_back(distinct_eigenvalues(result));
  answer.charts.push_back(spectrum_chart(result));
  add_fields(spectrum_fields(), result, request, answer);
  return answer;
}

}  // namespace tangentia::workflow
