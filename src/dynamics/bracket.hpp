#pragma once

#include "dynamics/decay.hpp"
#include "tangentia/forecast.hpp"

namespace tangentia {

/// A rate this close to the stable limit cannot be told from it.
inline constexpr double kStabilityMargin = 1e-9;

/// What is known of the residual curve. `lower` and `upper` enclose the part that can be learned;
/// the floor is orthogonal to it.
struct Bracket {
  Decay lower;
  Decay upper;
  double floor = 0;
  /// A perturbation δ of the matrix moves the residual by at most rate · δ · Σ ‖r_q‖, summed over
  /// the steps so far. This is rate · δ.
  double drift = 0;
  /// Independent errors in the entries reach only this share of that bound, to first order.
  double coherence = 1;
  /// Rounding also leans one way, which scales the eigenvalues by up to 1 ± this.
  double bias = 0;
  /// The directions that overshoot in each step, for which such a change adds up over the steps.
  std::optional<Decay> swinging{};
  double swing_gain = 0;  ///< What a step adds to their error, for each unit of bias.
};

/// `Bracket::coherence` for this matrix.
double coherence_of(const SymmetricOperator& gram);

/// Whether narrowing the bracket any further could change the answer.
bool is_settled(const Bracket& bracket, const ForecastOptions& options);

/// About the share of the work of settling it that is done.
double settled_share(const Bracket& bracket, const ForecastOptions& options);

/// Whether rounding alone already exceeds its share of the accuracy within the steps asked for.
bool is_swamped(const Bracket& bracket, const ForecastOptions& options);

/// Fills in the status, the steps, the curve and the energy. `cut_short` says why the bracket was
/// not narrowed further, if it is not settled. `rate` is the effective one, per eigenvalue of G /
/// n.
void read_forecast(const Bracket& bracket, const ForecastOptions& options, double rate,
                   ForecastLimit cut_short, Forecast& result);

/// Sets the learning rate and its limit, from the limit without momentum. If the rate is unstable,
/// sets the status and returns false. The result must have its top eigenvalue.
bool set_rates(double plain_limit, const ForecastOptions& options, Forecast& result,
               double fitted_top = 0);

/// The options with a tolerance or a target loss, not both. A squared loss becomes a tolerance.
ForecastOptions with_one_goal(ForecastOptions options, MatrixView y);

void check_options(const ForecastOptions& options);

/// For work that only adds to a forecast, which stands without it.
template <class Work>
void unless_cancelled(Forecast& result, const Work& work) {
  try {
    if (result.limit != ForecastLimit::cancelled) work();
  } catch (const Cancelled&) {
    result.limit = ForecastLimit::cancelled;
  }
}

}  // namespace tangentia
