#include "figures/lab.hpp"

#include <algorithm>
#include <cmath>

#include "core/ranks.hpp"
#include "study/packed_runs.hpp"

namespace tangentia {
namespace {

constexpr Index kTinyWidth = 48;

}  // namespace

Network Lab::prepared(Network network, Start start) const {
  network.start = start;
  network.seed = options.seed;
  for (Layer& layer : network.layers) {
    if (is_tiny()) layer.width = kTinyWidth;
  }
  return network;
}

void Lab::found(std::string claim, std::string paper, std::string ours, bool holds) {
  figure.findings.push_back({std::move(claim), std::move(paper), std::move(ours), holds});
}

void Lab::reduced(const std::string& how) {
  figure.reduction += (figure.reduction.empty() ? "" : "; ") + how;
}

void Lab::estimate(const Network& network, const Samples& data, TrainOptions settings,
                   double steps) const {
  if (!options.on_estimate || is_tiny()) return;
  // The first steps are slow, so a fast run is timed again for longer.
  settings.steps = 4;
  settings.at = {0};
  settings.tolerance = settings.target_loss = 0;
  settings.steps = std::lround(
      std::clamp(0.2 / train(network, data, settings).seconds_per_step, 4.0, 3000.0) * 3);
  options.on_estimate(steps * train(network, data, settings).seconds_per_step);
}

Training Lab::train(const Network& network, const Samples& data,
                    const TrainOptions& settings) const {
  Training result = tangentia::train(network, data.x, data.y, settings, execution);
  if (result.stop == StopReason::cancelled) throw Cancelled();
  return result;
}

Sweep Lab::sweep(const std::string& name, const Network& network, const SweepData& data,
                 SweepOptions settings, decltype(tangentia::sweep)* method) const {
  Vector saved = recall(name);
  settings.finished = unpack_runs(saved);
  settings.on_run = [&](const SweepRun& run) {
    saved.append_range(pack_runs({&run, 1}));
    remember(name, saved);
  };
  Sweep result = method(network, data, settings, shared_);
  if (result.cancelled) throw Cancelled();
  return result;
}

Vector Lab::recall(const std::string& name) const {
  return from_first(shared_.ranks,
                    options.recall ? options.recall(figure.id + "-" + name) : Vector{});
}

void Lab::remember(const std::string& name, const Vector& values) const {
  if (options.remember) options.remember(figure.id + "-" + name, values);
}

Matrix of_angles(MatrixView x, const std::function<double(double)>& function) {
  Matrix y = Matrix::column(positions_of(x));
  for (double& value : y.values()) value = function(value);
  return y;
}

}  // namespace tangentia
