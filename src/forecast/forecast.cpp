#include "tangentia/forecast.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/parallel.hpp"
#include "base/ranks.hpp"
#include "base/require.hpp"
#include "base/vectors.hpp"
#include "forecast/bracket.hpp"
#include "forecast/generalization.hpp"
#include "forecast/outputs.hpp"
#include "kernel/gram.hpp"
#include "kernel/null_space.hpp"
#include "kernel/source.hpp"
#include "model/sharpness.hpp"
#include "spectral/lanczos.hpp"
#include "trust/horizon.hpp"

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

Matrix initial_residual(MatrixView y, MatrixView outputs) {
  Matrix residual(y);
  if (outputs.data() != nullptr) {
    require_data(outputs, "the initial output");
    require(outputs.rows() == y.rows() && outputs.cols() == y.cols(),
            "the initial output must have the shape of the target");
    for (Index i = 0; i < y.rows(); ++i) add_scaled(residual.row(i), -1, outputs.row(i));
  }
  const double length = norm(y);
  for (double& value : residual.values()) value /= length;
  require(norm(residual) < 1e100, "the initial output is over 1e100 times the target; scale them");
  return residual;
}

Beginning split_off_floor(Matrix residual, const std::optional<Matrix>& null_part) {
  if (!null_part) return {std::move(residual), std::nullopt};
  const double whole = norm(residual);
  const double floor = norm(*null_part);
  if (floor <= kNegligible * whole) return {std::move(residual), 0};
  add_scaled(residual.values(), -1, null_part->values());
  if (norm(residual) > kNegligible * whole) return {std::move(residual), floor};
  return {Matrix(residual.rows(), residual.cols()), whole};
}

// Between two given vectors, independent errors amount to 1 / 2√n of their spectral norm. The rest
// is a margin for errors that are not independent.
double coherence_of(const SymmetricOperator& gram) {
  return gram.has_independent_errors() ? std::clamp(10 / std::sqrt(gram.size()), 0.05, 1.0) : 1;
}

// The top eigenvalue has been seen to be off by up to 0.75 ε in float32, and 13 ε in float64.
double bias_of(const SymmetricOperator& gram) {
  return gram.has_independent_errors() ? 2 * kEpsilon32 : 32 * kEpsilon;
}

Rule nodes_above(const Rule& rule, double least) {
  Rule part;
  for (const auto [node, weight] : std::views::zip(rule.nodes, rule.weights)) {
    if (node <= least) continue;
    part.nodes.push_back(node);
    part.weights.push_back(weight);
  }
  return part;
}

// For work that only adds to a forecast, which stands without it.
template <class Work>
void unless_cancelled(Forecast& result, const Work& work) {
  try {
    if (result.limit != ForecastLimit::cancelled) work();
  } catch (const Cancelled&) {
    result.limit = ForecastLimit::cancelled;
  }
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
  std::optional<Forecast> run(bool may_give_up, const Probes* probes = nullptr) {
    const auto points = static_cast<double>(start_.learnable.rows());
    const bool stable = set_rates(find_stable_limit(), options_, result_,
                                  2 / (weight_ * points * start_.fitted_top));
    const double margin = std::abs(result_.learning_rate / result_.max_learning_rate - 1);
    if (may_give_up && margin < 10 * bias_of(gram_)) return std::nullopt;
    if (!stable) return result_;
    const Dynamics dynamics{result_.learning_rate * weight_, options_.momentum};
    for (ForecastLimit cut_short = ForecastLimit::none;; cut_short = advance()) {
      const Bracket bracket = bracket_at(dynamics);
      if (may_give_up && is_swamped(bracket, options_)) return std::nullopt;
      const bool settled = lanczos_.finished() || is_settled(bracket, options_);
      done_ = settled_share(bracket, options_);
      if (!settled && cut_short == ForecastLimit::none) continue;
      result_.products = lanczos_.products();
      read_forecast(bracket, options_, dynamics.effective_rate() * points,
                    settled ? ForecastLimit::none : cut_short, result_);
      if (may_give_up && result_.limit == ForecastLimit::rounding) return std::nullopt;
      if (probes != nullptr) unless_cancelled(result_, [&] { generalize(dynamics, *probes); });
      return result_;
    }
  }

  /// After a stable run.
  [[nodiscard]] LinearModel linear_model(MatrixView residual) const {
    return {residual,
            lanczos_.rules(2 * lanczos_.top_eigenvalue()).gauss,
            {result_.learning_rate * weight_, options_.momentum}};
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
    result_.products = lanczos_.products();
    return 2 / (weight_ * top);
  }

  [[nodiscard]] Bracket bracket_at(const Dynamics& dynamics) const {
    // The Lobatto rule's right node must lie above the spectrum and still be stable.
    const double top = lanczos_.top_eigenvalue();
    const Rules rules =
        lanczos_.rules(std::min(1.5 * top, top / 2 + (1 + dynamics.momentum) / dynamics.rate));
    return {Decay(rules.gauss, dynamics),
            Decay(rules.lobatto, dynamics),
            start_.floor.value_or(0),
            dynamics.effective_rate() * lanczos_.noise(),
            coherence_of(gram_),
            bias_of(gram_),
            Decay(nodes_above(rules.gauss, (1 + dynamics.momentum) / dynamics.rate), dynamics),
            dynamics.effective_rate() * top};
  }

  // A function needs about twice the products that a norm does. Each reading costs a cross kernel,
  // so the basis grows by half at a time.
  void generalize(const Dynamics& dynamics, const Probes& probes) {
    ForecastLimit cut_short = ForecastLimit::none;
    do {
      const Index wanted = lanczos_.products() * 3 / 2 + 4;
      while (cut_short == ForecastLimit::none && lanczos_.products() < wanted &&
             !lanczos_.finished())
        cut_short = advance();
      result_.products = lanczos_.products();
      if (cut_short != ForecastLimit::cancelled &&
          read_generalization(lanczos_, dynamics, probes, options_, result_))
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

}  // namespace

Forecast forecast(const Network& network, MatrixView x, MatrixView y,
                  const ForecastOptions& options, const Execution& execution) {
  check_options(options);
  require_data(x, "the input");
  require_target(y, x.rows());
  check_test_set(options.test_x, options.test_y, x.cols(), y.cols());
  const KernelOptions kernel = for_outputs(options.kernel, y.cols());
  const KernelSource source(network, x, kernel);
  const bool follows = options.test_y.rows() > 0 || !options.snapshots.empty();
  const bool given = options.initial_outputs.data() != nullptr;
  require(!follows || !given, "given initial outputs are unknown at the test points");
  const bool try_float32 =
      !options.precision && first_precision(source, options.accuracy) == Precision::float32;

  const Matrix residual =
      initial_residual(y, given ? options.initial_outputs
                                : initial_outputs(network, x, y.cols(), kernel, execution));
  Beginning start = split_off_floor(residual, null_space_part(source, residual));
  if (describes_training(kernel)) start.fitted_top = fitted_top_eigenvalue(network, x, y);

  const MatrixView probed = options.test_x.rows() > 0 ? options.test_x : x;
  Probes probes{.target_norm = norm(y), .training_points = x.rows()};
  if (follows) probes.initial = initial_outputs(network, probed, y.cols(), kernel, execution);

  LinearModel model;
  const auto attempt = [&](Precision precision, bool may_give_up) {
    const Index starts = y.cols() / source.rows_per_point();
    const double least = Lanczos::least_bytes(source.size(), starts);
    const double each_step = follows ? step_bytes(probes) : 0;
    const double testing = follows ? cross_bytes(source, precision, execution) + each_step : 0;
    const Gram gram =
        planned_gram(source, precision,
                     {least + testing, Lanczos::typical_bytes(source.size(), starts) + testing +
                                           std::min(kBatchSteps * each_step, kBatchBytes)},
                     execution);
    double basis = gram.spare - testing;
    if (follows) {
      probes.cross = cross_operator(source, probed, precision, execution);
      const double further = std::min({(basis - least) / 2, kBatchBytes, kBatchSteps * each_step});
      probes.batch = 1 + static_cast<Index>(further / each_step);
      basis -= further;
    }
    Forecaster forecaster(*gram.matrix, basis, start, options, execution);
    std::optional<Forecast> result = forecaster.run(may_give_up, follows ? &probes : nullptr);
    if (result && !is_structured(source)) result->precision = precision;
    if (result && options.trust) model = forecaster.linear_model(residual);
    return result;
  };
  std::optional<Forecast> rounded = try_float32 ? attempt(Precision::float32, true) : std::nullopt;
  Forecast result =
      rounded ? *rounded : attempt(options.precision.value_or(Precision::float64), false).value();
  if (options.trust && result.status != ForecastStatus::unstable) {
    unless_cancelled(result, [&] {
      result.trust = find_trust(network, x, y, kernel, model, result,
                                {execution.threads, execution.memory, execution.progress});
    });
  }
  return result;
}

Forecast forecast(const SymmetricOperator& gram, MatrixView y, const ForecastOptions& options,
                  const Execution& execution) {
  check_options(options);
  require_target(y, y.rows());
  require(gram.size() == y.rows() || gram.size() == y.rows() * y.cols(), "the Gram matrix has ",
          gram.size(), " rows but the target is ", y.rows(), " x ", y.cols());
  const Beginning start{initial_residual(y, options.initial_outputs), std::nullopt};
  const double least = Lanczos::least_bytes(gram.size(), y.rows() * y.cols() / gram.size());
  require_memory(least, "the Krylov basis", execution);
  return Forecaster(gram, least_over(execution.ranks, memory_budget(execution)), start, options,
                    execution)
      .run(false)
      .value();
}

}  // namespace tangentia
