#include "tangentia/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/require.hpp"
#include "base/vectors.hpp"
#include "forecast/bracket.hpp"
#include "forecast/generalization.hpp"
#include "forecast/outputs.hpp"
#include "kernel/grid.hpp"
#include "kernel/null_space.hpp"
#include "kernel/source.hpp"
#include "spectral/lanczos.hpp"
#include "trust/horizon.hpp"

namespace tangentia {
namespace {

// A share of the target this small is the rounding of its values.
constexpr double kNegligible = 1e-12;

// The residual before training, relative to ‖y‖.
struct Beginning {
  Matrix learnable;
  std::optional<double> floor;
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

class Forecaster {
 public:
  Forecaster(const SymmetricOperator& gram, const Beginning& start, const ForecastOptions& options,
             const Execution& execution)
      : start_(start),
        options_(options),
        execution_(execution),
        weight_(loss_weight(options.loss, start.learnable.rows(), start.learnable.cols())),
        lanczos_(gram, as_vectors(start.learnable, gram.size() > start.learnable.rows()),
                 execution.threads) {}

  /// With `may_give_up`, returns nothing as soon as rounding is seen to limit the answer.
  std::optional<Forecast> run(bool may_give_up, const Probes* probes = nullptr) {
    if (!set_rates(find_stable_limit(), options_, result_)) return result_;
    const Dynamics dynamics{result_.learning_rate * weight_, options_.momentum};
    for (ForecastLimit cut_short = ForecastLimit::none;; cut_short = advance()) {
      const Bracket bracket = bracket_at(dynamics);
      if (may_give_up && is_swamped(bracket, options_)) return std::nullopt;
      const bool settled = lanczos_.finished() || is_settled(bracket, options_);
      if (!settled && cut_short == ForecastLimit::none) continue;
      result_.products = lanczos_.products();
      read_forecast(bracket, options_,
                    dynamics.effective_rate() * static_cast<double>(start_.learnable.rows()),
                    settled ? ForecastLimit::none : cut_short, result_);
      if (may_give_up && result_.limit == ForecastLimit::rounding) return std::nullopt;
      if (probes != nullptr && result_.limit != ForecastLimit::cancelled)
        generalize(dynamics, *probes);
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
  // The number of products needed is not known beforehand; a hundred is typical.
  [[nodiscard]] bool report_progress() const {
    const auto products = static_cast<double>(lanczos_.products());
    return keep_going(execution_, "forecast", products / (products + 40));
  }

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
    const Lanczos::Rules rules =
        lanczos_.rules(std::min(1.5 * top, top / 2 + (1 + dynamics.momentum) / dynamics.rate));
    return {Decay(rules.gauss, dynamics), Decay(rules.lobatto, dynamics), start_.floor.value_or(0),
            dynamics.effective_rate() * lanczos_.noise()};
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

  // Forming the rules costs as much as a few products, so they are taken in growing batches.
  ForecastLimit advance() {
    // A growing basis can hold three times its size, and it may take half of the memory.
    const double basis_step = 3 * 8 * static_cast<double>(start_.learnable.size());
    const Index most =
        std::min(options_.max_products, static_cast<Index>(available_memory() / 2 / basis_step));
    for (Index batch = 4 + lanczos_.products() / 16; batch > 0 && !lanczos_.finished(); --batch) {
      if (lanczos_.products() >= most) return ForecastLimit::products;
      if (!report_progress()) return ForecastLimit::cancelled;
      lanczos_.step();
    }
    return ForecastLimit::none;
  }

  const Beginning& start_;
  const ForecastOptions& options_;
  const Execution& execution_;
  double weight_;
  Lanczos lanczos_;
  Forecast result_;
};

}  // namespace

Forecast forecast(const Network& network, MatrixView x, MatrixView y,
                  const ForecastOptions& options, const Execution& execution) {
  check_options(options);
  require_data(x, "the input");
  require_target(y, x.rows());
  check_test_set(options.test_x, options.test_y, x.cols(), y.cols());
  const KernelOptions kernel = for_outputs(options.kernel, y.cols());
  const bool on_grid = is_stationary_grid(network, x, kernel);
  const bool follows = options.test_y.rows() > 0 || !options.snapshots.empty();
  const bool given = options.initial_outputs.data() != nullptr;
  require(!follows || !given, "given initial outputs are unknown at the test points");
  // Float32 cannot meet an accuracy near its own precision, so there it is not tried.
  const bool try_float32 = KernelSource(network, x, kernel).fits_float32(x) && !options.precision &&
                           !on_grid && x.rows() >= kFloat32Points && options.accuracy >= 1e-6;

  const Matrix residual =
      initial_residual(y, given ? options.initial_outputs
                                : initial_outputs(network, x, y.cols(), kernel, execution));
  // On a grid, the encoded points alone would take more time and memory than the forecast.
  const std::optional<Matrix> null_part =
      on_grid ? std::nullopt : null_space_part(network, x, residual, kernel);
  const Beginning start = split_off_floor(residual, null_part);
  const MatrixView probed = options.test_x.rows() > 0 ? options.test_x : x;
  Probes probes{.target_norm = norm(y), .training_points = x.rows()};
  if (follows) probes.initial = initial_outputs(network, probed, y.cols(), kernel, execution);

  LinearModel model;
  const auto attempt = [&](Precision precision, bool may_give_up) {
    const auto gram = gram_operator(network, x, kernel, precision, execution);
    if (follows) probes.cross = cross_operator(network, x, probed, kernel, precision, execution);
    Forecaster forecaster(*gram, start, options, execution);
    std::optional<Forecast> result = forecaster.run(may_give_up, follows ? &probes : nullptr);
    if (result && !on_grid) result->precision = precision;
    if (result && options.trust) model = forecaster.linear_model(residual);
    return result;
  };
  std::optional<Forecast> rounded = try_float32 ? attempt(Precision::float32, true) : std::nullopt;
  Forecast result =
      rounded ? *rounded : attempt(options.precision.value_or(Precision::float64), false).value();
  if (options.trust && result.status != ForecastStatus::unstable &&
      result.limit != ForecastLimit::cancelled) {
    result.trust = find_trust(network, x, y, kernel, model, result, execution);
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
  return Forecaster(gram, start, options, execution).run(false).value();
}

}  // namespace tangentia
