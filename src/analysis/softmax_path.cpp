#include "analysis/softmax_path.hpp"

#include <memory>

#include "analysis/outputs.hpp"
#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "dynamics/decay.hpp"
#include "dynamics/objective.hpp"
#include "dynamics/schedule.hpp"

// The first steps are taken one by one. Later ones follow gradient flow, by the second-order
// Runge-Kutta-Chebyshev method (Sommeijer, Shampine and Verwer, 1997), whose s products cover about
// s² steps.

namespace tangentia {
namespace {

// Plain steps are taken for this many, and this many more for each step that the velocity lags.
constexpr double kPlainSteps = 50;
constexpr double kStepsPerLag = 25;
constexpr double kCurvatureMargin = 1.25;
constexpr double kChebyshevDamping = 2.0 / 13;

struct CutShort {
  ForecastLimit limit;
};

// A Chebyshev polynomial at one point, with its first two derivatives.
struct Chebyshev {
  double value;
  double slope;
  double bend;
};

std::vector<Chebyshev> chebyshev_values(Index degree, double x) {
  std::vector<Chebyshev> all{{1, 0, 0}, {x, 1, 0}};
  for (Index j = 2; j <= degree; ++j) {
    const auto [value, slope, bend] = all[j - 1];
    all.push_back({2 * x * value - all[j - 2].value, 2 * (value + x * slope) - all[j - 2].slope,
                   4 * slope + 2 * x * bend - all[j - 2].bend});
  }
  return all;
}

// A state has the coefficients, shaped like the target, and then the share that has decayed. Its
// time is the sum of the learning rates.
class SoftmaxDescent {
 public:
  SoftmaxDescent(const SoftmaxModel& model, const ForecastOptions& options, Forecast& result,
                 const Execution& execution)
      : model_(model),
        options_(options),
        result_(result),
        execution_(execution),
        schedule_(options),
        rate_(options.learning_rate.value_or(0)),
        lag_(Dynamics{0, options.momentum}.lag()),
        objective_(Loss::cross_entropy, Matrix(model.y), Matrix(model.y.rows(), model.y.cols())),
        state_(model.y.rows() * model.y.cols() + 1),
        velocity_(state_.size()),
        slope_(slope_from(Matrix(model.initial_outputs), state_)),
        steepest_(model.y.rows(), model.y.cols()) {
    Random(0, Stream::solver).fill_normal(steepest_.values());
  }

  [[nodiscard]] MatrixView coefficients() const { return shaped(state_); }
  [[nodiscard]] double decayed() const { return state_.back(); }
  [[nodiscard]] CurvePoint point(Index step) const {
    const Fit fit = objective_.fit();
    return {step, fit.residual, error_ * fit.residual, fit.loss, fit.accuracy};
  }

  void advance(Index from, Index to, double done) {
    done_ = done;
    const auto first = static_cast<double>(from);
    const auto last = static_cast<double>(to);
    const double momentum = options_.momentum;
    if (first >= kPlainSteps + kStepsPerLag * lag_) {
      find_curvature(curvature_ > 0 ? 1 : 8);
      // Above its stable limit descent swings, which the flow does not.
      const double peak = rate_ * std::max(schedule_.share(first), schedule_.share(last));
      if (peak * curvature_ < 2 * (1 + momentum)) {
        // Descent runs ahead of the flow by its lag, for each factor of e that the slope loses.
        const double steps = std::max(last - first + lag_ * slowing_ * (last - first), 0.0);
        const double before = norm(slope_);
        flow(rate_ * schedule_.mean_share(first, last) * steps / (1 - momentum));
        note_slowing(before, last - first);
        velocity_ = slope_;
        scale(velocity_, 1 / (1 - momentum));
        return;
      }
    }
    const double before = norm(slope_);
    for (Index step = from; step < to; ++step) {
      scale(velocity_, momentum);
      add_scaled(velocity_, 1, slope_);
      add_scaled(state_, rate_ * schedule_.share(static_cast<double>(step)), velocity_);
      slope_ = slope_at(state_);
    }
    note_slowing(before, last - first);
  }

 private:
  [[nodiscard]] MatrixView shaped(const Vector& state) const {
    return {state.data(), model_.y.rows(), model_.y.cols()};
  }

  Matrix times_gram(MatrixView values) {
    if (result_.products >= options_.max_products) throw CutShort{ForecastLimit::products};
    if (!keep_going(execution_, "forecast", done_)) throw CutShort{ForecastLimit::cancelled};
    ++result_.products;
    const Matrix vectors = as_vectors(values, model_.gram.size() > values.rows());
    Matrix products = Matrix::uninitialized(vectors.rows(), vectors.cols());
    model_.gram.apply(vectors, products.view());
    return as_outputs(products, values.cols());
  }

  Vector slope_from(Matrix outputs, const Vector& state) {
    objective_.differentiate(0, outputs.view());
    Vector slope(state.size());
    add_scaled(std::span(slope).first(outputs.size()), -1, outputs.values());
    slope.back() = options_.weight_decay;
    add_scaled(slope, -options_.weight_decay, state);
    return slope;
  }

  Vector slope_at(const Vector& state) {
    Matrix outputs = times_gram(shaped(state));
    for (Index i = 0; i < outputs.rows(); ++i) {
      add_scaled(outputs.row(i), 1, model_.initial_outputs.row(i));
      if (options_.weight_decay > 0)
        add_scaled(outputs.row(i), -state.back(), model_.along_weights.row(i));
    }
    return slope_from(std::move(outputs), state);
  }

  void note_slowing(double before, double steps) {
    const double slowing = std::log(before / norm(slope_)) / steps;
    slowing_ = std::isfinite(slowing) ? std::clamp(slowing, -0.1 / lag_, 0.1 / lag_) : 0;
  }

  // The power method on the loss's Hessian, from where it last stood.
  void find_curvature(int rounds) {
    const auto points = static_cast<double>(model_.y.rows());
    for (int round = 0; round < rounds; ++round) {
      normalize(steepest_.values());
      steepest_ = times_gram(steepest_);
      Vector chances(steepest_.cols());
      for (Index i = 0; i < steepest_.rows(); ++i) {
        std::ranges::transform(model_.y.row(i), objective_.residuals().row(i), chances.begin(),
                               std::minus{});
        const double mean = dot(chances, steepest_.row(i));
        for (Index c = 0; c < steepest_.cols(); ++c)
          steepest_(i, c) = chances[c] * (steepest_(i, c) - mean);
      }
    }
    curvature_ = std::min(kCurvatureMargin * norm(steepest_), model_.top_eigenvalue / 2) / points +
                 options_.weight_decay;
  }

  Vector chebyshev_step(double time, double curvature) {
    const auto stages = 2 + static_cast<Index>(std::min(std::sqrt(1.54 * time * curvature), 1e9));
    if (stages > options_.max_products - result_.products) throw CutShort{ForecastLimit::products};
    const double centre = 1 + kChebyshevDamping / square(static_cast<double>(stages));
    const std::vector<Chebyshev> at = chebyshev_values(stages, centre);
    const double span = time * at[stages].slope / at[stages].bend;
    const auto b = [&](Index j) {
      return at[std::max<Index>(j, 2)].bend / square(at[std::max<Index>(j, 2)].slope);
    };
    // These are changes from the present state.
    Vector before(state_.size());
    Vector last = before;
    add_scaled(last, b(1) * span, slope_);
    for (Index j = 2; j <= stages; ++j) {
      Vector reached = state_;
      add_scaled(reached, 1, last);
      const double ratio = 2 * b(j) / b(j - 1);
      scale(before, -b(j) / b(j - 2));
      add_scaled(before, ratio * centre, last);
      add_scaled(before, ratio * span, slope_at(reached));
      add_scaled(before, -ratio * span * (1 - b(j - 1) * at[j - 1].value), slope_);
      std::swap(before, last);
    }
    return last;
  }

  void flow(double time) {
    double caution = 1;
    for (double piece = time; time > 0;) {
      piece = std::min(piece, time);
      const Vector change = chebyshev_step(piece, caution * curvature_);
      Vector next = state_;
      add_scaled(next, 1, change);
      Vector slope = slope_at(next);
      Vector defect = slope;
      add_scaled(defect, 1, slope_);
      scale(defect, 0.4 * piece);
      add_scaled(defect, -0.8, change);
      const double error = norm(defect) > 0 ? norm(defect) / norm(next) : 0;
      if (!(error <= options_.accuracy) || !std::isfinite(norm(next))) {
        // The curvature may have been higher than it seemed.
        caution *= kCurvatureMargin;
        piece /= 2;
        continue;
      }
      error_ += error;
      time -= piece;
      state_ = std::move(next);
      slope_ = std::move(slope);
    }
  }

  const SoftmaxModel& model_;
  const ForecastOptions& options_;
  Forecast& result_;
  const Execution& execution_;
  RateSchedule schedule_;
  double rate_;
  double lag_;           // In steps.
  Objective objective_;  // At the last state whose slope was taken.
  Vector state_;
  Vector velocity_;
  Vector slope_;
  Matrix steepest_;
  double curvature_ = 0;
  double slowing_ = 0;
  double error_ = 0;  // Relative.
  double done_ = 0;
};

}  // namespace

MeanPath softmax_path(const SoftmaxModel& model, const ForecastOptions& options,
                      bool with_coefficients, Forecast& result, const Execution& execution) {
  const std::vector<Index> steps = path_steps(options);
  const auto kept = std::make_shared<std::vector<Matrix>>();
  MeanPath path{.coefficients = [kept](Index first, Index count) {
    const Index rows = kept->front().rows();
    Matrix all(count * rows, kept->front().cols());
    for (Index j = 0; j < count; ++j)
      std::ranges::copy((*kept)[first + j].values(), &all(j * rows, 0));
    return all;
  }};
  SoftmaxDescent descent(model, options, result, execution);
  try {
    for (const Index step : steps) {
      const double done =
          std::sqrt(static_cast<double>(step) / static_cast<double>(steps.back() + 1));
      if (step > 0) descent.advance(path.points.back().step, step, done);
      const CurvePoint point = descent.point(step);
      if (step > 0 && !std::isfinite(point.loss.value_or(0)))
        throw CutShort{ForecastLimit::rounding};
      path.points.push_back(point);
      path.decayed.push_back(descent.decayed());
      if (with_coefficients)
        kept->push_back(as_vectors(descent.coefficients(), model.gram.size() > model.y.rows()));
    }
  } catch (const CutShort& cut) {
    result.limit = cut.limit;
  }
  return path;
}

}  // namespace tangentia
