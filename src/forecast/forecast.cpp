#include "tangentia/forecast.hpp"

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "base/require.hpp"
#include "base/vectors.hpp"
#include "forecast/bracket.hpp"
#include "kernel/null_space.hpp"
#include "kernel/tiles.hpp"
#include "spectral/lanczos.hpp"
#include "tangentia/model.hpp"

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
        lanczos_(gram,
                 gram.size() == start.learnable.rows()
                     ? transposed(start.learnable)
                     : Matrix(MatrixView(start.learnable.data(), 1, gram.size())),
                 execution.threads) {}

  /// With `may_give_up`, returns nothing as soon as rounding is seen to limit the answer.
  std::optional<Forecast> run(bool may_give_up) {
    if (!set_rates(find_stable_limit(), options_, result_)) return result_;
    const double rate = result_.learning_rate * weight_;
    for (ForecastLimit cut_short = ForecastLimit::none;; cut_short = advance()) {
      const Bracket bracket = bracket_at(rate);
      if (may_give_up && is_swamped(bracket, options_)) return std::nullopt;
      const bool settled = lanczos_.finished() || is_settled(bracket, options_);
      if (!settled && cut_short == ForecastLimit::none) continue;
      result_.products = lanczos_.products();
      read_forecast(bracket, options_, rate * static_cast<double>(start_.learnable.rows()),
                    settled ? ForecastLimit::none : cut_short, result_);
      if (may_give_up && result_.limit == ForecastLimit::rounding) return std::nullopt;
      return result_;
    }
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

  [[nodiscard]] Bracket bracket_at(double rate) const {
    // The Lobatto rule's right node must lie above the spectrum and still be stable.
    const double top = lanczos_.top_eigenvalue();
    const Lanczos::Rules rules = lanczos_.rules(std::min(1.5 * top, top / 2 + 1 / rate));
    return {Decay(rules.gauss, rate), Decay(rules.lobatto, rate), start_.floor.value_or(0),
            rate * lanczos_.noise()};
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
  const auto layers = checked_layers(network, x, options.kernel);
  require_target(y, x.rows());
  Matrix outputs;
  if (network.start == Start::random && options.initial_outputs.data() == nullptr) {
    outputs = evaluate(network, initial_weights(network, x.cols(), y.cols()), x, execution);
  }
  Matrix residual = initial_residual(y, outputs.rows() > 0 ? outputs : options.initial_outputs);
  const std::optional<Matrix> null_part = null_space_part(network, x, residual, options.kernel);
  const Beginning start = split_off_floor(std::move(residual), null_part);

  const auto attempt = [&](Precision precision, bool may_give_up) {
    const auto gram = gram_operator(network, x, options.kernel, precision, execution);
    std::optional<Forecast> result = Forecaster(*gram, start, options, execution).run(may_give_up);
    if (result) result->precision = precision;
    return result;
  };
  // Float32 cannot meet an accuracy near its own precision, so there it is not tried.
  if (!options.precision && x.rows() >= kFloat32Points && options.accuracy >= 1e-6 &&
      fits_float32(layers, x)) {
    if (std::optional<Forecast> result = attempt(Precision::float32, true)) return *result;
  }
  return attempt(options.precision.value_or(Precision::float64), false).value();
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
