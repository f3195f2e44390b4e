#include "kernel/limit/null_space.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "tangentia/columns.hpp"

namespace tangentia {
namespace {

// Points this close, beside their length, are one point rounded in two ways. The first allows for
// the digits that centring has since cancelled.
constexpr double kSamePoint = 1e-12;
constexpr double kSameFloat32Point = 2 * kEpsilon32;

// The linearised network can take any values on different groups of points, but is tied within one.
enum class Grouping {
  points,  // A random first bias separates all distinct points.
  rays,    // Without one, the network is affine along each ray from the origin.
  lines,   // With one hidden layer, opposite rays are tied as well.
};

struct Freedom {
  Grouping grouping = Grouping::points;
  bool slopes = false;    // Weights are trained: functions proportional to ‖x‖.
  bool levels = false;    // Hidden biases are trained: functions constant along a ray.
  bool constant = false;  // The readout's bias is trained.
};

std::optional<Freedom> freedom_of(std::span<const KernelLayer> layers) {
  Freedom freedom;
  freedom.constant = layers.back().bias_gain > 0;
  for (const KernelLayer& layer : layers) {
    if (layer.weight_variance == 0) return std::nullopt;
    if (layer.carried == 0) freedom.slopes = freedom.levels = false;
    freedom.slopes |= layer.weight_gain > 0;
    freedom.levels |= layer.bias_gain > 0 && &layer != &layers.back();
  }
  if (!freedom.slopes && !freedom.levels) return std::nullopt;
  if (layers.front().bias_variance > 0) return Freedom{.levels = true};
  // The rest of the argument needs a kink at the origin.
  if (layers[0].dual.form != simd::Dual::Form::relu) return std::nullopt;
  const auto hidden = layers.first(layers.size() - 1);
  if (std::ranges::any_of(hidden, &KernelLayer::bias_variance)) return std::nullopt;
  freedom.grouping = hidden.size() == 1 ? Grouping::lines : Grouping::rays;
  return freedom;
}

struct Member {
  Index row;
  double length;  // What the row is divided by for comparison; negative on a line's second ray.
  double slack;   // How far each coordinate may then lie from an equal point's.
  double key;
};
using Group = std::vector<Member>;

// Sorts by a random projection, so that only near neighbours need comparing.
std::vector<Group> group_rows(MatrixView x, Group members, Grouping grouping) {
  const auto same = [&](const Member& a, const Member& b, double sign) {
    return std::ranges::equal(x.row(a.row), x.row(b.row), [&](double u, double v) {
      return std::abs(u / a.length - sign * v / b.length) <= b.slack;
    });
  };
  Vector axis(x.cols());
  Random(0, Stream::solver).fill_normal(axis);
  normalize(axis);
  for (Member& member : members) {
    member.key = dot(axis, x.row(member.row)) / member.length;
    if (grouping == Grouping::lines) member.key = std::abs(member.key);
  }
  std::ranges::stable_sort(members, {}, &Member::key);

  std::vector<Group> groups;
  for (Member member : members) {
    const double window = 2 * member.slack * std::sqrt(x.cols());
    auto group = groups.rbegin();
    for (; group != groups.rend() && member.key - group->front().key <= window; ++group) {
      if (same(group->front(), member, 1)) break;
      if (grouping == Grouping::lines && same(group->front(), member, -1)) {
        member.length = -member.length;
        break;
      }
    }
    if (group != groups.rend() && member.key - group->front().key <= window) {
      group->push_back(member);
    } else {
      groups.push_back({member});
    }
  }
  return groups;
}

void normalize_rows(View<double> rows) {
  for (Index i = 0; i < rows.rows(); ++i) normalize(rows.row(i));
}

void project_out(MatrixView basis, View<double> rows) {
  for (Index i = 0; i < rows.rows(); ++i) orthogonalize(basis, rows.row(i));
}

bool has_two_rays(const Group& group) {
  return std::ranges::any_of(group, [](const Member& member) { return member.length < 0; });
}

// The functions that reach across groups, one in each row: a constant, the same away from the
// origin, and, where opposite rays are tied, the linear functions.
Matrix shared_functions(MatrixView x, const Group& tied, const Vector& factors,
                        const Freedom& freedom, bool two_rays) {
  const Index linear = two_rays && freedom.slopes ? x.cols() : 0;
  Matrix functions(2 + linear, std::ssize(tied));
  for (Index j = 0; j < functions.cols(); ++j) {
    const double factor = factors[tied[j].row];
    if (freedom.constant) functions(0, j) = factor;
    if (two_rays && freedom.levels && tied[j].length != 0) functions(1, j) = factor;
    for (Index k = 0; k < linear; ++k) functions(2 + k, j) = factor * x(tied[j].row, k);
  }
  normalize_rows(functions.view());
  return functions;
}

// The functions that live on one group alone.
Matrix own_functions(const Group& group, const Vector& factors, const Freedom& freedom) {
  Matrix functions(2, std::ssize(group));
  for (Index j = 0; j < functions.cols(); ++j) {
    const double factor = factors[group[j].row];
    if (freedom.slopes) functions(0, j) = factor * std::abs(group[j].length);
    if (freedom.levels) functions(1, j) = std::copysign(factor, group[j].length);
  }
  normalize_rows(functions.view());
  return functions;
}

}  // namespace

std::optional<Matrix> null_space_part(std::span<const KernelLayer> layers, MatrixView x,
                                      MatrixView values, bool normalize) {
  Matrix part(values.rows(), values.cols());
  const std::optional<Freedom> freedom = freedom_of(layers);
  if (!freedom) return std::nullopt;

  Vector lengths(x.rows());
  for (Index i = 0; i < x.rows(); ++i) lengths[i] = norm(x.row(i));
  // A coordinate near 0 has the rounding of the numbers that it was computed from.
  const double typical = std::max(median(lengths), std::min(std::ranges::max(lengths), 1.0));
  const double slack = came_from_float32(x) ? kSameFloat32Point : kSamePoint;

  // `tied` starts with the points that have no function of their own.
  Group tied;
  Group origin;
  Group others;
  Vector factors(x.rows());
  const std::vector<PointTrace> traces = trace_points(layers, x, normalize);
  for (const auto [i, length] : std::views::enumerate(lengths)) {
    factors[i] = traces[i].factor;
    const bool is_bare_origin =
        length == 0 && freedom->grouping != Grouping::points && !freedom->levels;
    if (traces[i].diagonal == 0 || is_bare_origin) {
      tied.push_back({i});
    } else if (freedom->grouping == Grouping::points) {
      others.push_back({i, 1, slack * std::max(length, typical)});
    } else if (freedom->levels && length <= slack * typical) {
      origin.push_back({i, 1});
    } else {
      others.push_back({i, length, slack});
    }
  }
  std::vector<Group> groups = group_rows(x, std::move(others), freedom->grouping);
  groups.push_back(origin);
  std::erase_if(groups, [](const Group& group) { return group.size() <= 1; });
  Index first = std::ssize(tied);
  for (const Group& group : groups) tied.append_range(group);
  if (tied.empty()) return part;

  const auto rows = tied | std::views::transform(&Member::row) | std::ranges::to<std::vector>();
  Matrix remainder = transposed(select_rows(values, rows));
  Matrix shared =
      shared_functions(x, tied, factors, *freedom, std::ranges::any_of(groups, has_two_rays));
  for (const Group& group : groups) {
    Matrix own = own_functions(group, factors, *freedom);
    const MatrixView basis = independent_rows(own.view());
    project_out(basis, remainder.view().block(0, first, remainder.rows(), own.cols()));
    project_out(basis, shared.view().block(0, first, shared.rows(), own.cols()));
    first += own.cols();
  }
  project_out(independent_rows(shared.view()), remainder.view());

  for (Index j = 0; j < remainder.cols(); ++j) {
    for (Index c = 0; c < remainder.rows(); ++c) part(rows[j], c) = remainder(c, j);
  }
  return part;
}

}  // namespace tangentia
