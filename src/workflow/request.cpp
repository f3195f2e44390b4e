#include "workflow/request.hpp"

#include "core/require.hpp"
#include "workflow/fields.hpp"

namespace tangentia::workflow {
namespace {

const char* describe_scaling(const Problem& problem) {
  switch (problem.scaling) {
    case Scaling::none: return "not scaled";
    case Scaling::centered: return "centered, and divided by one standard deviation";
    case Scaling::unit: return "rows scaled to length 1";
    case Scaling::standard: break;
  }
  return problem.target_scaler ? "features and target standardised" : "features standardised";
}

std::string describe_data(const Problem& problem) {
  if (problem.terms > 0) {
    return std::format(
        "{} in {}; the residual is the root of the loss, relative to a loss of {:.4g}",
        counted(problem.points(), "residual"), counted(problem.terms, "term"),
        problem.y(0, 0) * problem.y(0, 0));
  }
  std::vector sizes{counted(problem.points(), "point")};
  if (problem.has_test()) sizes.push_back(counted(problem.test_points(), "test point"));
  if (!problem.has_own_system()) sizes.push_back(counted(problem.x.cols(), "feature"));
  if (problem.y.cols() > 0)
    sizes.push_back(counted(problem.y.cols(), problem.classes.empty() ? "output" : "class"));
  return std::format("{}; {}", joined(sizes, ", "), describe_scaling(problem));
}

bool has_own_kernel(const Request& request) {
  return request.problem.gram != nullptr ||
         request.given.get<KernelKind>("kernel") == KernelKind::precomputed;
}

}  // namespace

void Net::refuse_beside(std::string_view instead) const {
  std::vector<std::string> chosen = settings.names;
  std::erase(chosen, "seed");
  const std::string reason = std::format("describes a network, and cannot go with {}", instead);
  if (!network.weights.empty()) refuse("--net {}", reason);
  settings.refuse_any(chosen, reason);
}

Index Problem::points() const {
  if (own_model != nullptr) return own_points;
  if (gram == nullptr) return x.rows();
  return y.rows() > 0 ? y.rows() : gram->size();
}

Matrix Problem::in_file_order(MatrixView values) const {
  std::vector<Index> places = rows;
  places.append_range(test_rows);
  auto order = std::ranges::to<std::vector>(std::views::iota(Index{0}, values.rows()));
  if (places.size() == order.size())
    std::ranges::stable_sort(order, {}, [&](Index i) { return places[i]; });
  return select_rows(values, order);
}

MatrixView Problem::sphere_points() const {
  return on_sphere.rows() == 0 && lies_on_sphere(x) ? x : on_sphere;
}

std::unique_ptr<TangentSystem> own_system(const Problem& problem, double ridge) {
  if (problem.own_model != nullptr) return problem.own_model->system(problem.own_points, ridge);
  OperatorOptions model = problem.model;
  model.ridge = ridge;
  return operator_system(*problem.gram, problem.points(), model);
}

std::string describe_fit(const Net& net, std::optional<Index> steps) {
  return std::format("That is the {} network's fit {}.",
                     net.network.convolution ? "infinitely wide" : "linearised",
                     steps ? "after " + counted(*steps, "step") : "at convergence");
}

const FieldTable<const Request>& data_fields() {
  static const FieldTable<const Request> fields{
      {"data",
       [](const Request& r) {
         return Record{{"points", r.problem.points()},
                       {"features", r.problem.x.cols()},
                       {"outputs", r.problem.y.cols()},
                       {"scale", r.problem.scaling}};
       },
       "The sizes of the data, and how it was scaled", Shown::always, "dict[str, Any] | None"},
      {"expansion_error",
       [](const Request& r) {
         const double error = has_own_kernel(r) ? 0 : expansion_error(r.net.network.activation);
         return error > 0 ? std::optional(error) : std::nullopt;
       },
       "The relative error of each layer's kernel, for tanh, the sigmoid and SiLU",
       Shown::if_present}};
  return fields;
}

Answer begin_answer(const Request& request) {
  const Problem& problem = request.problem;
  if (problem.own_model != nullptr && problem.y.cols() > 0)
    require_labels(problem.y, problem.own_points);
  Answer answer;
  answer.notes = {std::format("Data: {}.", describe_data(problem))};
  for (const std::string& detail : problem.details) answer.notes.push_back("  " + detail);
  answer.notes.push_back(
      has_own_kernel(request)
          ? std::format("Kernel: {} own Gram matrix.", request.is_command ? "the file's" : "your")
          : request.net.note());
  add_fields(data_fields(), request, request, answer);
  return answer;
}

std::optional<SphereData> sphere_data(const Request& request, Answer& answer) {
  // Standardising a uniform sample moves its points by about 1 / √n.
  constexpr double kMostDistortion = 0.25;
  const Problem& problem = request.problem;
  SphereData data{.points = problem.sphere_points()};
  if (data.points.rows() < 2 || !has_sphere_spectrum(request.net.network, {})) return std::nullopt;
  if (!lies_on_sphere(problem.x)) {
    const bool near = lies_on_sphere(problem.x, kMostDistortion);
    answer.notes.push_back(std::format(
        "The rows lie on a sphere, but scaling moves them {}; --scale none keeps them there.",
        near ? "slightly off it" : "too far for frequencies to apply"));
    if (!near) return std::nullopt;
  }
  require_target(problem.y, problem.x.rows());
  const double radius = norm(problem.x) / std::sqrt(problem.x.rows());
  data.sphere = {data.points.cols(), radius, problem.x.cols()};
  if (problem.target) {
    try {
      data.target = split_function(problem.target, data.sphere.dimension);
      return data;
    } catch (const std::invalid_argument&) {
      answer.notes.emplace_back(
          "The target is not finite all over the sphere, so its shares come from the samples.");
    }
  }
  data.target = split_samples(data.points, problem.y);
  return data;
}

void check_curve(const Request& request, Index numbers) {
  const Problem& problem = request.problem;
  if (problem.has_test() && problem.test_y.rows() == 0 && request.given.counts("snapshots").empty())
    refuse("{} needs test_y, or snapshots to take", problem.gram != nullptr ? "cross" : "test_x");
  // Measured bytes for each number: as the result and a cell of text, as a field, and in a chart.
  const double each = 60 + (request.wants_fields ? 230 : 0) + (request.wants_charts ? 150 : 0);
  if (const Index steps = std::ssize(request.given.counts("at")); steps > 0) {
    require_memory(each * static_cast<double>(numbers * steps),
                   std::format("a curve of {} (--at)", counted(steps, "step")));
  }
}

}  // namespace tangentia::workflow
