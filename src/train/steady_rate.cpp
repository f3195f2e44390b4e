#include "train/steady_rate.hpp"

#include <numbers>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "dynamics/objective.hpp"
#include "train/model_kernel.hpp"

namespace tangentia {
namespace {

constexpr Index kTrialSteps = 200;
// A smaller rise, relative to the loss or to the first, may be rounding.
constexpr double kRoundingRise = 1e-5;
constexpr double kRoundingFloor = 1e-8;
// A bolder rate fails if the loss passes this many times the first.
constexpr double kMostRise = 9;

struct State {
  Vector weights;
  Vector gradient{};
  double loss = 0;
};

class Trials {
 public:
  Trials(const DifferentiableModel& model, MatrixView y, const Execution& execution)
      : model_(model),
        execution_(execution),
        rows_(rows_between(0, y.rows())),
        objective_(Loss::mse, Matrix(y), Matrix(y.rows(), y.cols())),
        first_(at(model.initial_weights())) {}

  /// Lowers the rate whenever a step would raise the loss, and returns the loss at the end. It
  /// thus crosses the first plateau quickly, and finds the curvature beyond.
  double descend_warily(double& rate) {
    State state = first_;
    for (Index step = 0; step < kTrialSteps;) {
      State next = after(state, rate, step);
      if (next.loss <= (1 + kRoundingRise) * state.loss + kRoundingFloor * first_.loss) {
        state = std::move(next);
        ++step;
      } else {
        rate /= std::numbers::sqrt2;
        require(rate > 1e-100, "the loss rises at every rate; its gradient may not be finite");
      }
    }
    return state.loss;
  }

  /// Whether a constant rate gets half the way to that loss, in the logarithm. One that is too high
  /// more often bounces about its first loss than it diverges.
  bool trains(double rate, double wary_loss) {
    State state = first_;
    for (Index step = 0; step < kTrialSteps && state.loss <= kMostRise * first_.loss; ++step)
      state = after(state, rate, step);
    return square(state.loss) < first_.loss * wary_loss;
  }

 private:
  State at(Vector weights) {
    State state{std::move(weights)};
    model_.gradient(
        state.weights, rows_,
        [&](Index first, View<double> values) { objective_.differentiate(first, values); },
        state.gradient);
    state.loss = objective_.loss();
    return state;
  }

  State after(const State& state, double rate, Index step) {
    if (!keep_going(execution_, "stable rate", static_cast<double>(step) / kTrialSteps))
      throw Cancelled();
    Vector weights = state.weights;
    add_scaled(weights, -rate, state.gradient);
    return at(std::move(weights));
  }

  const DifferentiableModel& model_;
  const Execution& execution_;
  std::vector<Index> rows_;
  Objective objective_;
  State first_;
};

}  // namespace

SteadyRates steady_rates(const DifferentiableModel& model, MatrixView y, double limit,
                         const Execution& execution) {
  Trials trials(model, y, execution);
  double wary = limit;
  const double loss = trials.descend_warily(wary);
  SteadyRates rates{wary, std::min(wary, limit / 2)};
  // The sharpest stretch may be short, and descent can ride the edge of stability.
  while (4 * rates.safe <= limit && trials.trains(4 * rates.safe, loss))
    rates = {4 * rates.safe, 2 * rates.safe};
  return rates;
}

}  // namespace tangentia
