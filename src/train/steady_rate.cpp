#include "train/steady_rate.hpp"

#include <numbers>

#include "backend/cpu/parallel.hpp"
#include "core/require.hpp"
#include "train/trainee.hpp"

namespace tangentia {
namespace {

constexpr Index kSteadySteps = 100;
// A run fails as soon as its residual is this many times its first.
constexpr double kMostRise = 3;
constexpr int kMostTries = 80;

bool is_steady(const DifferentiableModel& model, MatrixView y, double rate,
               const Execution& execution) {
  const auto trainee = model.trainee(y, {.learning_rate = rate, .loss = Loss::mse}, execution);
  const double first = norm(trainee->differentiate().residuals());
  double last = first;
  for (Index step = 0; step < kSteadySteps && last <= kMostRise * first; ++step) {
    if (!keep_going(execution, "stable rate", static_cast<double>(step) / kSteadySteps))
      throw Cancelled();
    trainee->descend(1);
    last = norm(trainee->differentiate().residuals());
  }
  return last <= kMostRise * first;
}

}  // namespace

double steady_rate(const DifferentiableModel& model, MatrixView y, double limit,
                   const Execution& execution) {
  double rate = limit;
  for (int tries = 0; tries < kMostTries; ++tries, rate /= std::numbers::sqrt2) {
    if (is_steady(model, y, rate, execution)) return rate;
  }
  reject("gradient descent diverges at every rate; the residuals may not be smooth");
}

}  // namespace tangentia
