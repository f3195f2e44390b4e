#include <format>

#include "commands.hpp"
#include "io/arrays.hpp"
#include "io/errors.hpp"
#include "problem.hpp"
#include "tangentia/names.hpp"
#include "terminal.hpp"

namespace tangentia::cli {
namespace {

constexpr Index kCornerSize = 5;

TextTable corner_of(const Matrix& kernel) {
  TextTable table{{"row"}};
  const Index cols = std::min(kernel.cols(), kCornerSize);
  for (Index j = 0; j < cols; ++j) table.headings.push_back(std::to_string(j + 1));
  for (Index i = 0; i < std::min(kernel.rows(), kCornerSize); ++i) {
    auto& row = table.rows.emplace_back(1, std::to_string(i + 1));
    for (Index j = 0; j < cols; ++j) row.push_back(std::format("{:.8g}", kernel(i, j)));
  }
  return table;
}

void declare_kernel(FlagList& list, Options& options) {
  add_file_flags(list, options.data);
  add_sphere_flags(list, options.data.sphere);
  add_network_flags(list, options.network);
  add_kernel_flags(list, options.kernel);
  Flags(list, "Kernel")
      .count("--outputs", options.kernel.outputs, "Of a finite kernel, each with its own row [1]");
  Flags flags(list, "Kernel");
  flags.text("--test", "FILE", options.data.test_file,
             "Compute K(test, FILE), one row a test point");
  flags.text("--out", "FILE", options.out, "Where to write the matrix, as npy");
}

Answer run_kernel(const Options& options) {
  refuse_flags(options, {"--csv"}, "would be slow and large for a matrix; --out writes it as npy");
  if (options.kernel.kind != KernelKind::finite)
    refuse_flags(options, {"--outputs"},
                 "is for --kernel finite; the others serve every output alike");
  check_npy_output(options);
  Answer answer;
  const Problem problem = load_problem(options, false, answer);
  const bool cross = !options.data.test_file.empty();
  if (cross && options.kernel.ridge > 0) io::refuse("a cross kernel (--test) has no --ridge");
  const Terminal terminal(options);
  const Stopwatch stopwatch;
  const Matrix kernel =
      cross ? cross_kernel(problem.network, problem.test_x, problem.x, options.kernel,
                           terminal.execution())
            : gram_matrix(problem.network, problem.x, options.kernel, terminal.execution());
  const double seconds = stopwatch.seconds();
  if (!options.out.empty()) io::write_npy(options.out, kernel);

  answer.lines.push_back(std::format(
      "The {} x {} {} matrix took {:.2g} s and {}.", kernel.rows(), kernel.cols(),
      name_of(options.kernel.kind), seconds,
      options.out.empty() ? "was not saved (--out FILE.npy saves it)" : "is in " + options.out));
  answer.tables.push_back(corner_of(kernel));
  if (options.wants_charts()) answer.charts.push_back(matrix_chart(kernel));
  answer.json.update({{"rows", kernel.rows()},
                      {"columns", kernel.cols()},
                      {"precision", "float64"},
                      {"seconds", seconds}});
  return answer;
}

}  // namespace

Command kernel_command() {
  return {
      "kernel",
      "Compute the Gram matrix",
      {"x.npy --depth 3 --out gram.npy", "x.npy --test other.npy --kernel nngp --out cross.npy"},
      declare_kernel,
      run_kernel};
}

}  // namespace tangentia::cli
