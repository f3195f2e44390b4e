#include <algorithm>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "dynamics/bracket.hpp"
#include "dynamics/rule.hpp"
#include "tangentia/sphere.hpp"

namespace tangentia {
namespace {

// The top eigenvalue is sought among at least this many frequencies.
constexpr Index kLeastFrequency = 64;

// The factor that takes a learning rate to the rate per eigenvalue of G / n.
double rate_factor(Loss loss, std::optional<Index> samples, Index outputs) {
  require(samples || loss != Loss::half_sse,
          "a summed loss has no stable rate on infinitely many points; choose a mean loss");
  return loss_weight(loss, samples.value_or(1), outputs) * static_cast<double>(samples.value_or(1));
}

Index last_share(const FrequencySplit& target) {
  require(target.errors.size() == target.shares.size(), "each share needs an error");
  Index last = std::ssize(target.shares) - 1;
  while (target.rest == 0 && last > 0 && target.shares[last] == 0) --last;
  return last;
}

// Each share is moved by this many of its errors. The rest is added at `rest_node`.
QuadratureRule measure_of(const SphereSpectrum& spectrum, const FrequencySplit& target,
                          double errors, double side, double rest_node) {
  QuadratureRule rule{{rest_node}, {target.rest}};
  for (Index k = 0; k <= last_share(target); ++k) {
    if (target.shares[k] == 0 || spectrum[k].error == 0) continue;
    rule.nodes.push_back((spectrum[k].value + spectrum[k].error * side).to_double());
    rule.weights.push_back(std::max(target.shares[k] + errors * target.errors[k], 0.0));
  }
  return rule;
}

std::optional<Wide> steps_with(Wide eigenvalue, const Dynamics& dynamics, double factor) {
  if (dynamics.momentum == 0 || eigenvalue * dynamics.effective_rate() < 1e-12) {
    return steps_to_shrink(eigenvalue, dynamics.effective_rate(), factor);
  }
  return Decay({{eigenvalue.to_double()}, {1}}, dynamics).stays_below_from(factor);
}

void check_plain(const ForecastOptions& options) {
  check_options(options);
  require(is_plain(options),
          "a forecast by frequency is for full-batch gradient descent at one rate on a squared "
          "loss, without weight decay or a target loss; give a number of points");
}

}  // namespace

Forecast forecast(const Network& network, const Sphere& sphere, const FrequencySplit& target,
                  const ForecastOptions& options) {
  check_plain(options);
  require(network.start == Start::zero && options.initial_outputs.data() == nullptr,
          "a forecast for infinitely many points needs the output to start at zero");
  const double factor = rate_factor(options.loss, std::nullopt, target.outputs);
  const Index last = last_share(target);
  const SphereSpectrum spectrum =
      sphere_spectrum(network, sphere, std::max(last + 2, kLeastFrequency), options.kernel);
  const auto largest = [&](Index first) {
    return std::ranges::max(std::span(spectrum).subspan(first), {}, &SphereEigenvalue::value)
        .value.to_double();
  };

  Forecast result{.top_eigenvalue = largest(0)};
  require_learnable(result.top_eigenvalue);
  double unlearned = 0;
  for (Index k = 0; k <= last; ++k) unlearned += spectrum[k].error == 0 ? target.shares[k] : 0;
  result.floor = std::sqrt(unlearned);
  if (!set_rates(2 / (factor * result.top_eigenvalue), options, result)) return result;

  const Dynamics dynamics{result.learning_rate * factor, options.momentum};
  const double rate = dynamics.effective_rate();
  const auto bracket = [&](double errors) {
    return Bracket{Decay(measure_of(spectrum, target, errors, 1, largest(last + 1)), dynamics),
                   Decay(measure_of(spectrum, target, errors, -1, 0), dynamics),
                   std::sqrt(unlearned)};
  };
  read_forecast(bracket(0), options, rate, ForecastLimit::frequencies, result);
  if (target.sampled && result.steps_to_tolerance) {
    Forecast later = result;
    read_forecast(bracket(2), options, rate, ForecastLimit::frequencies, later);
    result.steps_error += later.steps_to_tolerance.value_or(kMaxSteps) - *result.steps_to_tolerance;
  }
  return result;
}

std::vector<FrequencyForecast> forecast_frequencies(const Network& network, const Sphere& sphere,
                                                    const FrequencySplit& target,
                                                    std::optional<Index> samples,
                                                    const ForecastOptions& options,
                                                    Index min_frequency) {
  check_plain(options);
  require(options.learning_rate.has_value(), "a forecast by frequency needs the learning rate");
  const double rate =
      options.learning_rate.value_or(0) * rate_factor(options.loss, samples, target.outputs);
  const Index last = std::max(last_share(target), target.rest == 0 ? min_frequency : 0);
  KernelOptions kernel = options.kernel;
  const double ridge = samples ? std::exchange(kernel.ridge, 0) / static_cast<double>(*samples) : 0;

  std::vector<FrequencyForecast> rows;
  Wide harmonics = 0;
  for (SphereEigenvalue eigenvalue : sphere_spectrum(network, sphere, last, kernel)) {
    eigenvalue.value = eigenvalue.value + ridge;
    FrequencyForecast row{.frequency = std::ssize(rows), .eigenvalue = eigenvalue};
    if (rows.size() < target.shares.size()) {
      row.share = target.shares[row.frequency];
      row.share_error = target.errors[row.frequency];
    }
    if (eigenvalue.is_resolved()) {
      row.steps = steps_with(eigenvalue.value, {rate, options.momentum},
                             component_tolerance(options.tolerance));
    }
    harmonics = harmonics + eigenvalue.multiplicity;
    row.undersampled = samples && harmonics * 2 > static_cast<double>(*samples);
    rows.push_back(row);
  }
  return rows;
}

}  // namespace tangentia
