
#include "workflow/settings.hpp"
#include "workflow/workflows.hpp"

namespace tangentia::workflow {
namespace {

constexpr Index kCornerSize = 5;

TextTable corner_of(const Matrix& kernel) {
  TextTable table{{"row"}};
  const Index cols = std::min(kernel.cols(), kCornerSize);
  for (Index j = 0; j < cols; ++j) table[0].push_back(std::to_string(j + 1));
  for (Index i = 0; i < std::min(kernel.rows(), kCornerSize); ++i) {
    auto& row = table.emplace_back(1, std::to_string(i + 1));
    for (Index j = 0; j < cols; ++j) row.push_back(std::format("{:.8g}", kernel(i, j)));
  }
  return table;
}

struct KernelResult {
  Matrix matrix;
  double seconds = 0;
  Precision precision = Precision::float64;
};

const FieldTable<KernelResult>& kernel_fields() {
  using R = KernelResult;
  static const FieldTable<R> fields{
      {"rows", [](R& r) { return r.matrix.rows(); }, "One for each test point, or else each point"},
      {"columns", [](R& r) { return r.matrix.cols(); }, "One for each point"},
      {"precision", &R::precision, "Of the entries"},
      {"seconds", &R::seconds, "The time taken"},
      {"matrix", [](R& r) { return std::move(r.matrix); }, "The entries", Shown::as_array}};
  return fields;
}

}  // namespace

Interface kernel_interface() {
  return Interface(
      kernel_table() +
          under("Kernel",
                {{"outputs", Type::count, "Of a finite kernel, each with its own row [1]"},
                 choice<Precision>("precision", "Of a convolutional kernel [float64]")}),
      kernel_fields(), data_fields());
}

Matrix kernel_matrix(const Request& request) {
  const Problem& problem = request.problem;
  KernelOptions options = kernel_options(request);
  if (options.kind != KernelKind::finite) {
    request.given.refuse_any({"outputs"},
                             "is for --kernel finite; the others serve every output alike");
  }
  if (!request.net.network.convolution)
    request.given.refuse_any({"precision"}, "is for --net conv");
  request.given.take("outputs", options.outputs);
  if (problem.has_test() && options.ridge > 0)
    refuse("a cross kernel, against other points, has no --ridge");
  if (problem.has_own_system()) {
    const auto system = own_system(problem, options.ridge);
    if (!problem.has_test()) return system->entries(request.execution);
    return system->rows(
        Points::test,
        std::ranges::to<std::vector>(std::views::iota(Index{0}, problem.test_points())),
        request.execution);
  }
  announce_kernel(request, {&request.net.network, 1}, !problem.has_test());
  if (!problem.has_test())
    return gram_matrix(request.net.network, problem.x, options, request.execution);
  return cross_kernel(request.net.network, problem.test_x, problem.x, options, request.execution);
}

Answer run_kernel(const Request& request, const std::string& file) {
  Answer answer = begin_answer(request);
  const Stopwatch stopwatch;
  KernelResult result{kernel_matrix(request), stopwatch.seconds(),
                      kernel_options(request).precision};
  answer.lines.push_back(
      std::format("The {} x {} {} matrix took {:.2g} s and {}.", result.matrix.rows(),
                  result.matrix.cols(), name_of(kernel_options(request).kind), result.seconds,
                  file.empty() ? "was not saved (--out FILE.npy saves it)" : "is in " + file));
  answer.headlines = {
      {std::format("{} × {}", with_commas(result.matrix.rows()), with_commas(result.matrix.cols())),
       "entries"},
      {duration(result.seconds), "to compute them"}};
  answer.tables.push_back(corner_of(result.matrix));
  if (request.wants_charts) answer.charts.push_back(matrix_chart(result.matrix));
  add_fields(kernel_fields(), result, request, answer);
  return answer;
}

}  // namespace tangentia::workflow
