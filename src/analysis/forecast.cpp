#include "tangentia/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/generalization.hpp"
#include "analysis/outputs.hpp"
#include "analysis/path_forecast.hpp"
#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "dynamics/bracket.hpp"
#include "dynamics/objective.hpp"
#include "dynamics/rule.hpp"
#include "linalg/counted.hpp"
#include "linalg/lanczos.hpp"

namespace tangentia {
namespace {

// A share of the target this small is the rounding of its values.
constexpr double kNegligible = 1e-12;
// Each batch of steps on the test points costs a whole cross kernel, so batches are large.
constexpr double kBatchSteps = 4096;
constexpr double kBatchBytes = 6e8;

// The residual before training, relative to ‖y‖.
struct Beginning {
  Matrix learnable;
  std::optional<double> floor;
  double fitted_top = 0;  // What the top eigenvalue of G / n will grow to, if that is known.
};

Beginning split_off_floor(Matrix residual, const std::optional<Matrix>& null_part) {
  if (!null_part) return {std::move(residual), std::nullopt};
  const double whole = norm(residual);
  const double floor = norm(*null_part);
  if (floor <= kNegligible * whole) return {std::move(residual), 0};
  add_scaled(residual.values(), -1, null_part->values());
  if (norm(residual) > kNegligible * whole) return {std::move(residual), floor};
  return {Matrix(residual.rows(), residual.cols()), whole};
}

// The top eigenvalue has been seen to be off by up to 0.75 ε in float32, and 13 ε in float64.
double bias_of(const SymmetricOperator& gram) {
  return gram.has_independent_errors() ? 2 * kEpsilon32 : 32 * kEpsilon;
}

class Forecaster {
 public:
  Forecaster(const SymmetricOperator& gram, double memory, const Beginning& start,
             const ForecastOptions& options, const Execution& execution)
      : gram_(gram),
        start_(start),
        options_(options),
        execution_(execution),
        weight_(loss_weight(options.loss, start.learnable.rows(), start.learnable.cols())),
        lanczos_(gram, as_vectors(start.learnable, gram.size() > start.learnable.rows()), memory,
                 execution.threads) {}

  /// With `may_give_up`, returns nothing as soon as rounding is seen to limit the answer.
  std::optional<Forecast> run(bool may_give_up, const FollowedPoints* followed = nullptr) {
    const auto points = static_cast<double>(start_.learnable.rows());
    const bool stable = set_rates(find_stable_limit(), options_, result_, start_.fitted_top);
    const double margin = std::abs(result_.learning_rate / result_.max_learning_rate - 1);
    if (may_give_up && margin < 10 * bias_of(gram_)) return std::nullopt;
    if (!stable) return result_;
    const Dynamics dynamics{result_.learning_rate * weight_, options_.momentum};
    for (ForecastLimit cut_short = ForecastLimit::none;; cut_short = advance()) {
      result_.measure = measure_for(dynamics);
      const Bracket bracket = bracket_of(result_.measure, dynamics);
      if (may_give_up && is_swamped(bracket, options_)) return std::nullopt;
      const bool settled = lanczos_.finished() || is_settled(bracket, options_);
      done_ = settled_share(bracket, options_);
      if (!settled && cut_short == ForecastLimit::none) continue;
      read_forecast(bracket, options_, dynamics.effective_rate() * points,
                    settled ? ForecastLimit::none : cut_short, result_);
      if (may_give_up && result_.limit == ForecastLimit::rounding) return std::nullopt;
      if (followed == nullptr) return result_;
      unless_cancelled(result_, [&] { generalize(dynamics, *followed); });
      result_.measure = measure_for(dynamics);
      return result_;
    }
  }

 private:
  [[nodiscard]] bool report_progress() const { return keep_going(execution_, "forecast", done_); }

  double find_stable_limit() {
    while (!lanczos_.top_converged()) {
      if (!report_progress()) throw Cancelled();
      lanczos_.step();
    }
    const double top = lanczos_.top_eigenvalue();
    require_learnable(top);
    result_.top_eigenvalue = top / static_cast<double>(start_.learnable.rows());
    result_.floor = start_.floor;
    return 2 / (weight_ * top);
  }

  // The Lobatto rule's right node must lie above the spectrum and still be stable.
  [[nodiscard]] SpectralMeasure measure_for(const Dynamics& dynamics) const {
    const double top = lanczos_.top_eigenvalue();
    return lanczos_.rules(std::min(1.5 * top, top / 2 + (1 + dynamics.momentum) / dynamics.rate));
  }

  [[nodiscard]] Bracket bracket_of(const SpectralMeasure& rules, const Dynamics& dynamics) const {
    return {Decay(rules.gauss, dynamics),
            Decay(rules.lobatto, dynamics),
            start_.floor.value_or(0),
            dynamics.effective_rate() * rules.rounding,
            coherence_of(gram_),
            bias_of(gram_),
            Decay(nodes_above(rules.gauss, (1 + dynamics.momentum) / dynamics.rate), dynamics),
            dynamics.effective_rate() * lanczos_.top_eigenvalue()};
  }

  // A function needs about twice the products that a norm does. Each reading costs a cross kernel,
  // so the basis grows by half at a time.
  void generalize(const Dynamics& dynamics, const FollowedPoints& followed) {
    ForecastLimit cut_short = ForecastLimit::none;
    do {
      const Index wanted = lanczos_.products() * 3 / 2 + 4;
      while (cut_short == ForecastLimit::none && lanczos_.products() < wanted &&
             !lanczos_.finished())
        cut_short = advance();
      if (cut_short != ForecastLimit::cancelled &&
          read_generalization(lanczos_, dynamics, followed, options_, result_))
        return;
    } while (cut_short == ForecastLimit::none && !lanczos_.finished());
    result_.limit = cut_short;
  }

  ForecastLimit advance() {
    for (Index batch = lanczos_.products_between_rules(); batch > 0 && !lanczos_.finished();
         --batch) {
      if (lanczos_.products() >= options_.max_products) return ForecastLimit::products;
      if (lanczos_.is_full()) return ForecastLimit::memory;
      if (!report_progress()) return ForecastLimit::cancelled;
      lanczos_.step();
    }
    return ForecastLimit::none;
  }

  const SymmetricOperator& gram_;
  const Beginning& start_;
  const ForecastOptions& options_;
  const Execution& execution_;
  double weight_;
  Lanczos lanczos_;
  Forecast result_;
  double done_ = 0;
};

Matrix along_weights(const TangentSystem& system, Points which, Index outputs,
                     const Execution& execution) {
  std::optional<Matrix> found = system.along_weights(which, outputs, execution);
  require(found.has_value(),
          "weight decay pulls on a network's own weights, which this kernel does not have; the "
          "nearest thing is a ridge");
  return std::move(found).value_or({});
}

// It can take some training to find, and only the default rate needs it.
double fitted_top(const TangentSystem& system, MatrixView y, const ForecastOptions& options,
                  const Execution& execution) {
  return options.learning_rate ? 0 : system.fitted_top(y, execution);
}

// Weight decay and the softmax move the outputs in ways that leave no floor.
PathProblem path_problem(const TangentSystem& system, MatrixView y, Matrix residual,
                         const ForecastOptions& options, const Execution& execution) {
  PathProblem problem{
      system, y, std::move(residual), {}, fitted_top(system, y, options, execution)};
  if (options.loss == Loss::cross_entropy) require_probabilities(y, options.test_y);
  if (options.weight_decay > 0) {
    problem.along_weights = along_weights(system, Points::training, y.cols(), execution);
  } else if (options.loss != Loss::cross_entropy) {
    problem.floor =
        split_off_floor(problem.residual, unlearned_part(system, problem.residual)).floor;
  }
  return problem;
}

Forecast forecast_for_one_goal(const TangentSystem& system, MatrixView y,
                               const ForecastOptions& options, const Execution& execution) {
  check_test_target(options.test_y, system.count(Points::test), y.cols());
  const bool follows = options.test_y.rows() > 0 || !options.snapshots.empty();
  require(!follows || options.initial_outputs.data() == nullptr,
          "given initial outputs are unknown at the test points");
  const Matrix residual = relative_residual(system, y, options.initial_outputs, execution);
  Beginning start;
  std::optional<PathProblem> along_path;
  if (is_plain(options)) {
    start = split_off_floor(residual, unlearned_part(system, residual));
    start.fitted_top = fitted_top(system, y, options, execution);
  } else {
    along_path.emplace(path_problem(system, y, residual, options, execution));
  }
  FollowedPoints followed{.target_norm = norm(y), .training_points = y.rows()};
  if (follows) followed.initial = system.initial_outputs(Points::test, y.cols(), execution);
  if (follows && options.weight_decay > 0)
    followed.along_weights = along_weights(system, Points::test, y.cols(), execution);

  Index products = 0;
  const auto attempt = [&](Precision precision, bool may_give_up) {
    const Index starts = y.cols() / system.rows_per_point();
    const double plain = Lanczos::least_bytes(system.size(), starts);
    const double least = along_path ? path_bytes(*along_path, options, follows) : plain;
    const double each_step =
        follows ? (options.weight_decay > 0 ? 2 : 1) * step_bytes(followed) : 0;
    const double testing =
        follows ? system.cross_bytes(precision, execution.threads) + each_step : 0;
    const double wanted = Lanczos::typical_bytes(system.size(), starts) + least - plain + testing +
                          std::min(kBatchSteps * each_step, kBatchBytes);
    const PlannedGram gram = system.gram(precision, {least + testing, wanted}, execution);
    double basis = gram.spare - testing;
    if (follows) {
      followed.cross = system.cross(precision, execution);
      const double further = std::min({(basis - least) / 2, kBatchBytes, kBatchSteps * each_step});
      followed.batch = 1 + static_cast<Index>(further / each_step);
      basis -= further;
    }
    const FollowedPoints* points = follows ? &followed : nullptr;
    const Counted matrix(*gram.matrix, products);
    std::optional<Forecast> result =
        along_path
            ? path_forecast(*along_path, matrix, basis, points, may_give_up, options, execution)
            : Forecaster(matrix, basis, start, options, execution).run(may_give_up, points);
    if (result) {
      result->precision = precision;
      result->products = products;
    }
    return result;
  };
  const Precision first = system.precision_for(options.precision, options.accuracy);
  std::optional<Forecast> result =
      attempt(first, !options.precision && first == Precision::float32);
  return result ? std::move(*result) : attempt(Precision::float64, false).value();
}

}  // namespace

Forecast forecast(const TangentSystem& system, MatrixView y, const ForecastOptions& options,
                  const Execution& execution) {
  check_options(options);
  require(options.optimizer == Optimizer::gd,
          "no kernel describes Adam; it needs a network to train");
  require_target(y, system.count(Points::training));
  return forecast_for_one_goal(system, y, with_one_goal(options, y), execution);
}

Forecast forecast(const SymmetricOperator& gram, MatrixView y, const ForecastOptions& options,
                  const Execution& execution) {
  ForecastOptions own = options;
  own.test_y = {};
  const MatrixView initial = std::exchange(own.initial_outputs, {});
  return forecast(*operator_system(gram, y.rows(), {.initial_outputs = initial}), y, own,
                  execution);
}

}  // namespace tangentia
