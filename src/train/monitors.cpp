#include "train/monitors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/parallel.hpp"
#include "core/random.hpp"
#include "core/require.hpp"
#include "model/passes.hpp"
#include "tangentia/kernel.hpp"

namespace tangentia {
namespace {

constexpr Index kDriftPoints = 256;
constexpr Index kDriftOutputs = 512;

Index hidden_units(const Model<double>& model) {
  return static_cast<Index>(unit_count(model.layers)) - model.layers.back().outputs;
}

// Calls visit(point, unit, whether it is on, worker), with the hidden units numbered throughout.
template <class Visit>
void visit_signs(const Model<double>& model, MatrixView x, int threads, const Visit& visit) {
  visit_slices<double>(model, x, {threads},
                       [&](const Passes<double>& passes, Rows rows, Index first, int worker) {
                         for (Index i = 0; i < rows.count; ++i) {
                           Index unit = 0;
                           for (Index l = 0; l < model.depth(); ++l) {
                             for (const double value : passes.activity(l, rows).row(i)) {
                               visit(first + i, unit++, value > 0, worker);
                             }
                           }
                         }
                       });
}

Matrix finite_gram(Network network, const Weights& weights, MatrixView x, int threads) {
  network.weights = weights;
  return gram_matrix(network, x,
                     {.kind = KernelKind::finite, .outputs = weights.back().weights.rows()},
                     {threads});
}

double joint_norm(const LayerWeights& layer) {
  return std::hypot(norm(layer.weights), norm(layer.bias));
}

}  // namespace

double distance_moved(const Weights& initial, const Weights& weights) {
  double largest = 0;
  for (std::size_t l = 0; l < weights.size(); ++l) {
    LayerWeights change = weights[l];
    add_scaled(change.weights.values(), -1, initial[l].weights.values());
    add_scaled(change.bias, -1, initial[l].bias);
    const double length = joint_norm(initial[l]);
    if (length > 0) largest = std::max(largest, joint_norm(change) / length);
  }
  return largest;
}

Monitor::Monitor(const Network& network, const Weights& initial, MatrixView x, Monitors wanted,
                 int threads)
    : network_(network), initial_(initial), x_(x), wanted_(wanted), threads_(threads) {
  // Other activations have no on and off.
  if (network.activation != Activation::relu && network.activation != Activation::leaky_relu) {
    wanted_.flips = wanted_.dead_units = wanted.flips = false;
  }
  if (!wanted.flips && !wanted.drift) return;
  const Model<double> model(network, initial);
  if (wanted.flips) {
    require_memory(static_cast<double>(x.rows()) * unit_count(model.layers) / 8,
                   "a record of every unit's sign at every point");
    initial_signs_.assign(x.rows(), std::vector<bool>(hidden_units(model)));
    visit_signs(model, x, threads, [&](Index point, Index unit, bool on, int /*worker*/) {
      initial_signs_[point][unit] = on;
    });
  }
  if (wanted.drift) {
    sample_ = sample_rows(
        x, std::clamp<Index>(kDriftOutputs / model.layers.back().outputs, 1, kDriftPoints));
    initial_gram_ = finite_gram(network, initial, sample_, threads);
  }
}

void Monitor::read(const Weights& weights, Reading& reading) const {
  if (wanted_.distance) reading.distance = distance_moved(initial_, weights);
  const Model<double> model(network_, weights);
  if (wanted_.flips || wanted_.dead_units) read_signs(model, reading);
  if (wanted_.drift && norm(initial_gram_) > 0) {
    Matrix change = finite_gram(network_, weights, sample_, threads_);
    add_scaled(change.values(), -1, initial_gram_.values());
    reading.drift = norm(change) / norm(initial_gram_);
  }
}

void Monitor::read_signs(const Model<double>& model, Reading& reading) const {
  const Index units = hidden_units(model);
  Padded<double> times_on(worker_count(threads_), units);
  Padded<double> flips(times_on.rows(), units);
  visit_signs(model, x_, threads_, [&](Index point, Index unit, bool on, int worker) {
    times_on(worker, unit) += on;
    if (wanted_.flips) flips(worker, unit) += on != initial_signs_[point][unit];
  });
  double flipped = 0;
  double dead = 0;
  for (Index unit = 0; unit < units; ++unit) {
    double on = 0;
    for (Index worker = 0; worker < times_on.rows(); ++worker) {
      on += times_on(worker, unit);
      flipped += flips(worker, unit);
    }
    dead += on == 0;
  }
  if (wanted_.flips) reading.flips = flipped / static_cast<double>(units * x_.rows());
  if (wanted_.dead_units) reading.dead_units = dead / static_cast<double>(units);
}

}  // namespace tangentia
