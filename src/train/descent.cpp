#include "train/descent.hpp"

#include <cmath>

#include "backend/cpu/parallel.hpp"

namespace tangentia {
namespace {

constexpr Index kPieceSize = 16'384;
constexpr double kAdamVelocityDecay = 0.9;
constexpr double kAdamPowerDecay = 0.999;
constexpr double kAdamEpsilon = 1e-8;

}  // namespace

StepRule::StepRule(const TrainOptions& options, double rate)
    : optimizer_(options.optimizer),
      weight_decay_(options.weight_decay),
      stride_{rate, has_power() ? kAdamVelocityDecay : options.momentum} {}

template <class T>
simd::Update<T> StepRule::next(double share) {
  const auto [full_rate, momentum, direct] = stride_;
  const double rate = share * full_rate;
  simd::Update<T> job{.multiplier = 1,
                      .rate = static_cast<T>(rate),
                      .velocity_decay = static_cast<T>(momentum),
                      .direct = static_cast<T>(direct),
                      .power_loss = static_cast<T>(1 - kAdamPowerDecay)};
  (has_power() ? job.shrink : job.decay) = static_cast<T>(weight_decay_ * (has_power() ? rate : 1));
  if (!has_power()) return job;
  // Adam's corrections for its zero start, moved out of the loop.
  const auto steps = static_cast<double>(++steps_);
  const double root = std::sqrt(1 - std::pow(kAdamPowerDecay, steps));
  job.rate = static_cast<T>(rate * (root * (1 - momentum) / (1 - std::pow(momentum, steps))));
  job.epsilon = static_cast<T>(kAdamEpsilon * root);
  return job;
}

FlatDescent::FlatDescent(const Vector& initial, const TrainOptions& options, double rate,
                         int threads)
    : rule_(options, rate),
      threads_(threads),
      rows_(rule_.has_power() ? kRows : kPower, std::ssize(initial)) {
  std::ranges::copy(initial, rows_.row(kInitial));
}

void FlatDescent::step(const Vector& gradient, double share, Vector& weights) {
  const simd::Update<double> shared = rule_.next<double>(share);
  parallel_for(ceil_div(rows_.cols(), kPieceSize), threads_, [&](Index piece, int /*worker*/) {
    const Index first = piece * kPieceSize;
    const Index size = std::min(kPieceSize, rows_.cols() - first);
    // The loop works on whole vectors, which the last piece may not fill.
    Vector padded(size % simd::kPadding<double> > 0 ? round_up(size, simd::kPadding<double>) : 0);
    if (!padded.empty()) std::copy_n(&gradient[first], size, padded.begin());
    simd::Update<double> job = shared;
    job.size = round_up(size, simd::kPadding<double>);
    job.gradient = padded.empty() ? &gradient[first] : padded.data();
    job.current = padded.empty() ? &weights[first] : padded.data();
    job.initial = rows_.row(kInitial) + first;
    job.moved = rows_.row(kMoved) + first;
    if (rule_.has_velocity()) job.velocity = rows_.row(kVelocity) + first;
    if (rule_.has_power()) job.power = rows_.row(kPower) + first;
    simd::update(job);
    if (!padded.empty()) std::copy_n(padded.begin(), size, &weights[first]);
  });
}

template <class T>
Descent<T>::Descent(Model<T>& model, const TrainOptions& options, double rate, int threads,
                    Index units_per_task)
    : model_(model),
      rule_(options, rate),
      threads_(threads),
      initial_(model.arrays),
      moved_(zero_arrays<T>(model.layers)) {
  if (rule_.has_power()) power_ = moved_;
  for (Index l = 0; l <= model.depth(); ++l) {
    add_pieces(l, &LayerArrays<T>::weights, model.layers[l].weights, units_per_task);
    add_pieces(l, &LayerArrays<T>::bias, model.layers[l].bias, units_per_task);
  }
}

template <class T>
void Descent<T>::add_pieces(Index layer, Padded<T> LayerArrays<T>::* array,
                            const SizedParameters& parameters, Index units_per_task) {
  if (!parameters.trained) return;
  const Padded<T>& values = initial_[layer].*array;
  const bool by_units = units_per_task > 0;
  const Index length =
      by_units ? round_up(values.cols(), simd::kPadding<T>) : values.rows() * values.stride();
  const Index size = by_units ? units_per_task : kPieceSize;
  for (Index first = 0; first < length; first += size) {
    const std::size_t task = by_units ? first / size : tasks_.size();
    tasks_.resize(std::max(tasks_.size(), task + 1));
    for (Index row = 0; row < (by_units ? values.rows() : 1); ++row) {
      tasks_[task].push_back({layer, array, row * values.stride() + first,
                              std::min(size, length - first), parameters.multiplier});
    }
  }
}

template <class T>
void Descent<T>::step(const Arrays<T>& gradient, double share) {
  if (rule_.has_velocity() && velocity_.empty()) velocity_ = zero_arrays<T>(model_.layers);
  const simd::Update<T> job = rule_.next<T>(share);
  parallel_for(std::ssize(tasks_), threads_, [&](Index task, int /*worker*/) {
    for (const Piece& piece : tasks_[task]) update(piece, gradient, job);
  });
}

template <class T>
void Descent<T>::update(const Piece& piece, const Arrays<T>& gradient, simd::Update<T> job) {
  const auto in = [&piece](auto& arrays) {
    return arrays.empty() ? nullptr : (arrays[piece.layer].*piece.array).row(0) + piece.first;
  };
  job.size = piece.size;
  job.gradient = in(gradient);
  job.initial = in(initial_);
  job.moved = in(moved_);
  job.current = in(model_.arrays);
  job.velocity = in(velocity_);
  job.power = in(power_);
  job.multiplier = static_cast<T>(piece.multiplier);
  simd::update(job);
}

template class Descent<float>;
template class Descent<double>;

}  // namespace tangentia
