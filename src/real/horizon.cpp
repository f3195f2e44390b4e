#include "real/horizon.hpp"

#include "core/numbers.hpp"
#include "real/probe.hpp"
#include "tangentia/verify.hpp"

namespace tangentia {
namespace {

// Of the allowed deviation. The rest is for the error of the leaps, and for steps between samples.
constexpr double kAgreeingShare = 0.9;
// On the root of the width, and on the output scale, where a margin costs nothing.
constexpr double kWidthMargin = 4;
constexpr double kScaleMargin = 64;
// Wider networks, with a billion weights in a layer, are not worth suggesting.
constexpr double kMostDeepWidth = 32'768;
constexpr double kMostWidth = 1 << 24;
constexpr double kMostScale = 1e12;

double rounded_up(double value) { return std::exp2(std::ceil(std::log2(value))); }

// Nothing if the run ended before it parted from the forecast or passed its answers.
std::optional<Trust> seen_trust(const RealForecast& real, const LinearCurve& linear, Index points) {
  Trust trust{.points = points};
  const Forecast& forecast = linear.forecast();
  for (const CurvePoint& point : real.path) {
    if (point.step > std::max(forecast.resolved_steps, last_answer(forecast))) return trust;
    const double expected = linear.at(static_cast<double>(point.step));
    if (!agrees(expected, point.residual)) {
      trust.limit = real.diverged_at ? TrustLimit::instability : TrustLimit::drift;
      return trust;
    }
    trust.steps = point.step;
  }
  if (real.diverged_at) trust.limit = TrustLimit::instability;
  if (real.limit != RealLimit::none && real.limit != RealLimit::steps) return std::nullopt;
  // Both have fitted the target, and cannot part any more.
  if (allowed_deviation(0) > 3 * real.path.back().residual)
    trust.steps = std::max({trust.steps, forecast.resolved_steps, last_answer(forecast)});
  return trust;
}

// A drift grows with the distance that the weights move, and falls with the output scale and with
// the root of the width. The initial kernel's own distance, `apart`, falls with the width alone.
void add_remedies(const Network& network, const LinearCurve& linear, double apart, Trust& trust) {
  const double further = std::max(linear.distance_moved(last_answer(linear.forecast())) /
                                      linear.distance_moved(trust.steps + 1),
                                  1.0);
  const double width = rounded_up(static_cast<double>(network.layers[0].width) *
                                  square(kWidthMargin * std::max(further, apart)));
  if (network.weights.empty() && width <= (network.depth() > 1 ? kMostDeepWidth : kMostWidth))
    trust.width = static_cast<Index>(width);
  if (further < kMostScale) trust.output_scale = rounded_up(kScaleMargin * further);
}

}  // namespace

bool agrees(double expected, double residual) {
  return std::abs(residual - expected) <= kAgreeingShare * allowed_deviation(expected);
}

Index last_answer(const Forecast& forecast) {
  return std::max(forecast.steps_to_tolerance.value_or(0), forecast.best ? forecast.best->step : 0);
}

// The noise of one run on mini-batches parts it from any mean.
std::optional<Trust> trust_from_run(const RealForecast* real, const LinearCurve& linear,
                                    Index points) {
  if (real == nullptr || linear.forecast().epoch_steps > 1) return std::nullopt;
  return seen_trust(*real, linear, points)
      .value_or(Trust{.steps = real->followed_steps, .points = points});
}

std::optional<Trust> find_trust(const Network& network, MatrixView x, MatrixView y,
                                const ForecastOptions& options, const LinearCurve& linear,
                                const RealForecast* real, const Execution& execution) {
  const Forecast& forecast = linear.forecast();
  const std::optional<Trust> seen =
      real != nullptr ? seen_trust(*real, linear, x.rows()) : std::nullopt;
  if (forecast.limit == ForecastLimit::cancelled || (seen && seen->limit == TrustLimit::none))
    return seen;

  const Index wanted = last_answer(forecast);
  // The finite kernel is the network's own at the start, so only a drift can part them.
  const std::optional<Probed> probed =
      seen && options.kernel.kind == KernelKind::finite
          ? Probed{*seen}
          : probe(network, x, y, options, forecast, seen, wanted, execution);
  if (!probed) return seen;
  Trust trust = probed->trust;
  if (!seen && real != nullptr) trust.steps = std::max(trust.steps, real->followed_steps);
  if (trust.limit == TrustLimit::drift && probed->early_deviation > 1)
    trust.limit = TrustLimit::width;
  if (wanted > trust.steps) add_remedies(network, linear, probed->whole_deviation, trust);
  return trust;
}

}  // namespace tangentia
