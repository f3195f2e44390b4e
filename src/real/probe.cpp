#include "real/probe.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "analysis/outputs.hpp"
#include "backend/cpu/parallel.hpp"
#include "core/random.hpp"
#include "dynamics/decay.hpp"
#include "model/encoding.hpp"
#include "real/leaping_network.hpp"
#include "tangentia/verify.hpp"

// docs/trust.md explains the method, and benchmarks/calibration.py measures it.

namespace tangentia {
namespace {

// The sample is as large as this many operations in a leap allow.
constexpr double kLeapWork = 1.5e9;
constexpr Index kLeastPoints = 64;
constexpr Index kMostPoints = 192;
// A wider network is probed at this size, if its kernel does not depend on the width.
constexpr double kMostParameters = 1e7;
constexpr double kMostUnits = 32'768;
constexpr double kGiveUpParameters = 1e8;
// For each weight, and each unit at each point.
constexpr double kProbeBytes = 80;

// Trust ends at this share of the allowed deviation. It is the one fitted constant.
constexpr double kThreshold = 0.55;
// Below this residual, the forecast and the network cannot part any more.
constexpr double kConverged = 0.003;

struct LinearModel {
  MatrixView residual;
  const QuadratureRule& measure;
  Dynamics dynamics;
};

struct Narrowed {
  Network network;
  double share = 1;  // Of the real width.
};

std::optional<Narrowed> narrowed(const Network& real, Index inputs) {
  const auto scales = [](const Layer& layer) {
    return layer.weights.multiplier.fan_in_power == 0.5 && layer.weights.std.fan_in_power == 0 &&
           layer.bias.multiplier.fan_in_power == 0 && layer.bias.std.fan_in_power == 0;
  };
  const bool may_narrow =
      real.weights.empty() && std::all_of(real.layers.begin() + 1, real.layers.end(), scales);
  Narrowed result{without_encoding(real)};
  for (;; result.share /= 2) {
    const std::vector<SizedLayer> layers = size_layers(result.network, inputs, 1);
    if (parameter_count(layers) <= kMostParameters && unit_count(layers) <= kMostUnits)
      return result;
    if (!may_narrow || layers[0].outputs < 64) {
      if (parameter_count(layers) + 100 * unit_count(layers) > kGiveUpParameters)
        return std::nullopt;
      return result;
    }
    for (Layer& layer : result.network.layers) layer.width = round_up(ceil_div(layer.width, 2), 2);
  }
}

Index sample_size(const Network& network, Index inputs) {
  const std::vector<SizedLayer> layers = size_layers(network, inputs, 1);
  Index size = kMostPoints;
  const auto work = [&](double n) {
    return 6 * n * parameter_count(layers) + 2 * n * n * unit_count(layers);
  };
  while (size > kLeastPoints && work(static_cast<double>(size)) > kLeapWork) size -= 32;
  return size;
}

// Several outputs are probed as one that has all of their energy.
Vector merged_residual(MatrixView residual, Network& network) {
  Matrix mixture(1, residual.cols());
  Random(0, Stream::solver).fill_normal(mixture.values());
  if (residual.cols() == 1) mixture(0, 0) = 1;
  const Matrix merged = row_products(mixture, residual);
  Vector values(merged.data(), merged.data() + merged.size());
  normalize(values);
  scale(values, norm(residual));
  if (!network.weights.empty()) {
    LayerWeights& readout = network.weights.back();
    readout = {Matrix(readout.weights.view().slice(0, 1)), {readout.bias[0]}};
  }
  return values;
}

class HorizonSearch {
 public:
  HorizonSearch(const Narrowed& probed, const Matrix& x, const Vector& residual, double target_norm,
                KernelKind kind, const LinearModel& model, double whole_norm,
                const Forecast& forecast, const Execution& execution)
      : network_(probed.network, x, residual, execution.threads),
        model_(model),
        whole_(model.measure, model.dynamics),
        forecast_(forecast),
        execution_(execution),
        last_(std::max(forecast.resolved_steps, forecast.steps_to_tolerance.value_or(0))),
        target_norm_(target_norm),
        whole_norm_(whole_norm),
        // Each output is disturbed by all the others, and a narrower stand-in by its own width.
        enlargement_(std::sqrt(probed.share * static_cast<double>(model.residual.cols()))),
        initial_(measure_of(network_.kernel(), residual)),
        reference_(kind == KernelKind::finite
                       ? initial_
                       : measure_of(dense_eigenpairs(
                                        gram_matrix(probed.network, x, {}, {execution.threads}),
                                        x.rows(), 1),
                                    residual)),
        // The sample runs as near to its own stable limit as the whole set does.
        rate_(2 * forecast.learning_rate / forecast.max_learning_rate / reference_.nodes[0]),
        expected_(reference_, {rate_}) {}

  [[nodiscard]] bool can_learn() const { return reference_.nodes[0] > 0; }

  Trust run() {
    Trust trust{.points = std::ssize(initial_.nodes)};
    for (Index step = 0, steps = 1; trust.steps < last_; step += steps, steps = step) {
      if (!keep_going(execution_, "trust", std::log2(step + 1) / 20)) throw Cancelled();
      // The truth lies between what the kernels before and after the leap make of it.
      const auto [before, after] = leap(steps);
      const bool unstable = rate_ * network_.kernel().values[0] >= 2;
      const Index matched = whole_step(step + steps);
      if (unstable || !(deviation(step + steps, (before + after) / 2, matched) <= kThreshold)) {
        trust.limit = unstable ? TrustLimit::instability : TrustLimit::drift;
        return trust;
      }
      trust.steps = expected_.at(step + steps) < kConverged * target_norm_ ? last_ : matched;
    }
    trust.steps = last_;
    return trust;
  }

  // The largest that the initial kernel causes alone, up to this step of the whole set.
  [[nodiscard]] double width_deviation(Index last) const {
    const Decay linear(initial_, {rate_});
    double largest = 0;
    for (Index step = 1; step < kMaxSteps; step *= 2) {
      largest = std::max(largest, gap(step, linear.at(step)));
      if (whole_step(step) >= last) break;
    }
    return largest / kThreshold;
  }

 private:
  std::pair<double, double> leap(Index steps) {
    try {
      return network_.leap(rate_, steps);
    } catch (const std::invalid_argument&) {
      // The network has overflowed, which is as far from the forecast as it can get.
      return {HUGE_VAL, HUGE_VAL};
    }
  }

  [[nodiscard]] double moved(Index step) const {
    return whole_norm_ * distance_moved(model_.measure, model_.dynamics, step);
  }

  // A sample is memorised sooner than the whole set, by up to the ratio of their sizes. Within
  // that, steps are matched by their residual.
  [[nodiscard]] Index whole_step(Index step) const {
    const double level =
        square(expected_.at(step) / target_norm_) - square(forecast_.floor.value_or(0));
    const Index matched =
        whole_.first_step_below(std::sqrt(std::max(level, 0.0))).value_or(kMaxSteps);
    const double least = std::floor(static_cast<double>(step) * (1 - model_.dynamics.momentum));
    const double most = std::max(least, 1.0) * static_cast<double>(model_.residual.rows()) /
                        static_cast<double>(initial_.nodes.size());
    return std::lround(std::min(std::clamp(static_cast<double>(matched), least, most),
                                static_cast<double>(last_)));
  }

  // As a share of what is allowed. It grows if the whole set moves the weights further.
  [[nodiscard]] double deviation(Index step, double residual, Index matched) const {
    const double further = moved(matched) / distance_moved(reference_, {rate_}, step);
    return gap(step, residual) * (further > 1 ? std::sqrt(further) : 1);
  }

  [[nodiscard]] double gap(Index step, double residual) const {
    const double expected = expected_.at(step) / target_norm_;
    return enlargement_ * std::abs(residual / target_norm_ - expected) /
           allowed_deviation(expected);
  }

  LeapingNetwork network_;
  const LinearModel& model_;
  Decay whole_;
  const Forecast& forecast_;
  const Execution& execution_;
  Index last_;

  double target_norm_;
  double whole_norm_;
  double enlargement_;
  QuadratureRule initial_;
  QuadratureRule reference_;
  double rate_;
  Decay expected_;
};

}  // namespace

std::optional<Probed> probe(const Network& network, MatrixView x, MatrixView y,
                            const ForecastOptions& options, const Forecast& forecast,
                            const std::optional<Trust>& known, Index wanted,
                            const Execution& execution) {
  const Matrix residual = relative_residual(*network_system(network, x), y, {}, execution);
  const LinearModel model{
      residual,
      forecast.measure.gauss,
      {forecast.learning_rate * loss_weight(options.loss, y.rows(), y.cols()), options.momentum}};
  const Index inputs = encoded_size(network, x.cols());
  std::optional<Narrowed> probed = narrowed(network, inputs);
  if (!probed) return std::nullopt;

  const Index size = std::min(x.rows(), sample_size(probed->network, inputs));
  // The forecast stands without a horizon.
  const std::vector<SizedLayer> layers = size_layers(probed->network, inputs, 1);
  if (kProbeBytes * (parameter_count(layers) + static_cast<double>(size) * unit_count(layers)) >
      available_memory())
    return std::nullopt;
  const double target_norm =
      norm(y) * std::sqrt(static_cast<double>(size) / static_cast<double>(x.rows()));
  Vector merged = merged_residual(sample_rows(model.residual, size), probed->network);
  if (normalize(merged) == 0) return std::nullopt;
  scale(merged, norm(model.residual) * target_norm);
  const Matrix sample = encode(network, sample_rows(x, size));

  HorizonSearch search(*probed, sample, merged, target_norm, options.kernel.kind, model, norm(y),
                       forecast, execution);
  if (!search.can_learn()) return std::nullopt;
  const Trust trust = known ? *known : search.run();
  return Probed{trust, search.width_deviation(trust.steps + 1), search.width_deviation(wanted)};
}

}  // namespace tangentia
