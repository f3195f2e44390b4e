#include "analysis/path_generalization.hpp"

#include "analysis/outputs.hpp"
#include "backend/cpu/vectors.hpp"
#include "dynamics/noise_energy.hpp"
#include "dynamics/objective.hpp"

namespace tangentia {
namespace {

Matrix path_outputs(const FollowedPoints& followed, MatrixView values, double decayed) {
  Matrix outputs = as_outputs(values, followed.initial.cols());
  add_scaled(outputs.values(), 1, followed.initial.values());
  if (decayed != 0) add_scaled(outputs.values(), -decayed, followed.along_weights.values());
  return outputs;
}

void read_tests(const std::vector<TestPoint>& tested, const ForecastOptions& options,
                Forecast& result) {
  result.tested_steps = tested.back().step;
  result.test_curve.clear();
  for (const CurvePoint& point : result.curve) {
    if (point.step <= result.tested_steps)
      result.test_curve.push_back(point_on(tested, point.step));
  }
  TestPoints points;
  for (const TestPoint& point : tested) points[point.step] = point;
  result.best = best_of(points, options)->second;
}

}  // namespace

bool read_path_generalization(const MeanPath& path, const MeanPath* shorter, const Vector& noise,
                              const FollowedPoints& followed, const ForecastOptions& options,
                              Forecast& result) {
  const MatrixView test_y = options.test_y;
  const Index last = result.steps_to_tolerance.value_or(result.resolved_steps);
  std::vector<Index> sampled = options.snapshots;
  std::ranges::replace(sampled, kMaxSteps,
                       std::ranges::lower_bound(path.points, last, {}, &CurvePoint::step)->step);
  std::vector<TestPoint> tested;
  bool curve_holds = true;
  bool snapshots_hold = true;
  result.snapshots.clear();
  for (Index first = 0; first < std::ssize(path.points); first += followed.batch) {
    const Index count = std::min(followed.batch, std::ssize(path.points) - first);
    Matrix vectors = path.coefficients(first, count);
    const Index rows = vectors.rows() / count;
    if (shorter != nullptr) vectors = stacked(vectors, shorter->coefficients(first, count));
    scale(vectors.values(), path.unit);
    const Matrix values = followed.cross(vectors);
    for (Index j = 0; j < count; ++j) {
      const Index step = path.points[first + j].step;
      Matrix outputs =
          path_outputs(followed, values.view().slice(j * rows, rows), path.decayed[first + j]);
      const Matrix rougher =
          path_outputs(followed, values.view().slice(values.rows() - (count - j) * rows, rows),
                       path.decayed[first + j]);
      if (test_y.rows() > 0 && curve_holds) {
        const Fit fit = fit_of(outputs, test_y, options.loss);
        TestPoint point{step, fit.residual,
                        std::abs(fit_of(rougher, test_y, options.loss).residual - fit.residual),
                        fit.accuracy};
        if (options.loss == Loss::cross_entropy) point.loss = fit.loss;
        curve_holds = point.error <= options.accuracy;
        if (!noise.empty())
          add_noise(point, noise[first + j] * square(output_unit(followed) / norm(test_y)));
        if (curve_holds) tested.push_back(point);
      }
      if (!std::ranges::contains(sampled, step)) continue;
      const double error = distance(outputs, rougher) / output_unit(followed);
      snapshots_hold &= error <= options.accuracy;
      result.snapshots.push_back({step, std::move(outputs), error});
    }
  }
  if (!tested.empty()) read_tests(tested, options, result);
  return curve_holds && snapshots_hold;
}

}  // namespace tangentia
