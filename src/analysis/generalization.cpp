#include "analysis/generalization.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "analysis/outputs.hpp"
#include "backend/cpu/vectors.hpp"

namespace tangentia {
namespace {

constexpr int kRefinements = 8;
constexpr Index kMostSwingingSteps = 4000;

class Reader {
 public:
  Reader(const Lanczos& lanczos, const Dynamics& dynamics, const FollowedPoints& followed,
         const ForecastOptions& options)
      : whole_(lanczos, 1),
        shorter_(lanczos, kShorterBasis),
        dynamics_(dynamics),
        followed_(followed),
        options_(options),
        exact_steps_(
            lanczos.finished()
                ? kMaxSteps
                : static_cast<Index>(kShorterBasis * static_cast<double>(lanczos.products()))) {}

  /// Calls visit(step, outputs, those from the shorter basis).
  void visit(const std::set<Index>& steps, bool with_errors,
             const std::function<void(Index, Matrix, const Matrix&)>& visit) const {
    const std::vector<Index> all(steps.begin(), steps.end());
    const std::size_t batch = followed_.batch;
    for (std::size_t first = 0; first < all.size(); first += batch) {
      const auto part = std::span(all).subspan(first, std::min(batch, all.size() - first));
      // A basis of m vectors is exact for m steps.
      const auto inexact =
          part.last(with_errors ? part.end() - std::ranges::upper_bound(part, exact_steps_) : 0);
      const Matrix values =
          followed_.cross(stacked(coefficients(whole_, part), coefficients(shorter_, inexact)));
      const Index vectors = values.rows() / static_cast<Index>(part.size() + inexact.size());
      const auto outputs = [&](std::size_t position) {
        Matrix result =
            as_outputs(values.view().slice(static_cast<Index>(position) * vectors, vectors),
                       followed_.initial.cols());
        add_scaled(result.values(), 1, followed_.initial.values());
        return result;
      };
      for (std::size_t i = 0; i < part.size(); ++i) {
        visit(part[i], outputs(i),
              outputs(i + inexact.size() < part.size() ? i : i + inexact.size()));
      }
    }
  }

  [[nodiscard]] Matrix coefficients_at(Index step) const {
    return as_outputs(coefficients(whole_, {&step, 1}), followed_.initial.cols());
  }

  [[nodiscard]] TestPoint test(Index step, const Matrix& outputs, const Matrix& rougher) const {
    const MatrixView y = options_.test_y;
    TestPoint point{step, distance(outputs, y) / norm(y)};
    point.error = std::abs(distance(rougher, y) / norm(y) - point.residual);
    if (holds_classes(y)) point.accuracy = accuracy(outputs, y);
    return point;
  }

 private:
  [[nodiscard]] Matrix coefficients(const Lanczos::Functions& functions,
                                    std::span<const Index> steps) const {
    Matrix responses(std::ssize(steps), std::ssize(functions.nodes()));
    for (Index j = 0; j < responses.rows(); ++j) {
      for (const auto [k, node] : std::views::enumerate(functions.nodes()))
        responses(j, k) = followed_.target_norm * dynamics_.response(node, steps[j]);
    }
    return functions.apply(responses.rows(),
                           [&](Index j, Index /*start*/, Index k) { return responses(j, k); });
  }

  Lanczos::Functions whole_;
  Lanczos::Functions shorter_;
  const Dynamics& dynamics_;
  const FollowedPoints& followed_;
  const ForecastOptions& options_;
  Index exact_steps_;
};

TestPoint refined_best(const Reader& reader, TestPoints points, const ForecastOptions& options) {
  const auto best = best_of(points, options);
  if (best == points.begin() || std::next(best) == points.upper_bound(options.steps))
    return best->second;
  const Index first = std::prev(best)->first;
  std::set<Index> steps;
  for (int i = 1; i < kRefinements; ++i)
    steps.insert(first + (std::next(best)->first - first) * i / kRefinements);
  reader.visit(
      steps, false,
      [&, error = best->second.error](Index step, const Matrix& outputs, const Matrix& /*same*/) {
        (points[step] = reader.test(step, outputs, outputs)).error = error;
      });
  return best_of(points, options)->second;
}

}  // namespace

double distance(const Matrix& a, MatrixView b) {
  double squares = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index c = 0; c < a.cols(); ++c) squares += square(a(i, c) - b(i, c));
  }
  return std::sqrt(squares);
}

TestPoints::const_iterator best_of(const TestPoints& points, const ForecastOptions& options) {
  const auto end = points.upper_bound(options.steps);
  double least = HUGE_VAL;
  for (auto point = points.begin(); point != end; ++point)
    least = std::min(least, point->second.residual);
  const auto first = std::find_if(points.begin(), end, [&](const auto& point) {
    return point.second.residual <= least + options.accuracy / 10;
  });
  // A curve that is still falling, or has barely begun to, has no early stop.
  const auto last = std::prev(end);
  const bool falling = last->second.residual == least &&
                       (first == points.begin() ||
                        std::prev(last)->second.residual > least + options.accuracy / 100);
  return falling ? last : first;
}

double output_unit(const FollowedPoints& followed) {
  return followed.target_norm * std::sqrt(static_cast<double>(followed.initial.rows()) /
                                          static_cast<double>(followed.training_points));
}

// For both bases, the coefficients twice, and the outputs.
double step_bytes(const FollowedPoints& followed) {
  return 16 * static_cast<double>(followed.initial.cols()) *
         static_cast<double>(2 * followed.training_points + followed.initial.rows());
}

bool read_generalization(const Lanczos& lanczos, const Dynamics& dynamics,
                         const FollowedPoints& followed, const ForecastOptions& options,
                         Forecast& result) {
  std::set<Index> tested;
  if (options.test_y.rows() > 0) {
    for (const Index step : log_spaced_steps(std::min(options.steps, result.resolved_steps)))
      tested.insert(step);
    for (const CurvePoint& point : result.curve) tested.insert(point.step);
    // While momentum makes the curve swing by more than 0.1%, any step may be the best.
    const Index swinging = std::min(
        {dynamics.transient() / 4, options.steps, result.resolved_steps, kMostSwingingSteps});
    for (Index step = 0; step <= swinging; ++step) tested.insert(step);
  }
  std::set<Index> sampled;
  for (const Index step : options.snapshots) {
    sampled.insert(step < kMaxSteps ? step
                                    : result.steps_to_tolerance.value_or(result.resolved_steps));
  }
  std::set<Index> steps = tested;
  steps.insert(sampled.begin(), sampled.end());

  const Reader reader(lanczos, dynamics, followed, options);
  TestPoints points;
  bool curve_holds = true;
  bool snapshots_hold = true;
  result.snapshots.clear();
  reader.visit(steps, true, [&](Index step, Matrix outputs, const Matrix& rougher) {
    if (tested.contains(step) && curve_holds) {
      const TestPoint point = reader.test(step, outputs, rougher);
      curve_holds = point.error <= options.accuracy;
      if (curve_holds) points[step] = point;
    }
    if (!sampled.contains(step)) return;
    const double error = distance(outputs, rougher) / output_unit(followed);
    snapshots_hold &= error <= options.accuracy || step > result.resolved_steps;
    result.snapshots.push_back({step, std::move(outputs), error, reader.coefficients_at(step)});
  });

  result.test_curve.clear();
  for (const CurvePoint& point : result.curve) {
    if (points.contains(point.step)) result.test_curve.push_back(points[point.step]);
  }
  if (!points.empty()) {
    result.tested_steps = points.rbegin()->first;
    result.best = refined_best(reader, points, options);
  }
  return curve_holds && snapshots_hold;
}

}  // namespace tangentia
