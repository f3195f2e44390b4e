#include "train/descent.hpp"

#include <cmath>

#include "base/parallel.hpp"
#include "simd/update.hpp"

namespace tangentia {
namespace {

constexpr Index kPieceSize = 16'384;
constexpr double kAdamVelocityDecay = 0.9;
constexpr double kAdamPowerDecay = 0.999;
constexpr double kAdamEpsilon = 1e-8;

}  // namespace

template <class T>
Descent<T>::Descent(Model<T>& model, const TrainOptions& options, double rate, int threads,
                    Index units_per_task)
    : model_(model),
      optimizer_(options.optimizer),
      rate_(rate),
      momentum_(optimizer_ == Optimizer::adam ? kAdamVelocityDecay : options.momentum),
      threads_(threads),
      initial_(model.arrays),
      moved_(zero_arrays<T>(model.layers)) {
  if (momentum_ > 0) velocity_ = moved_;
  if (optimizer_ == Optimizer::adam) power_ = moved_;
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
void Descent<T>::step(const Arrays<T>& gradient) {
  double rate = rate_;
  double epsilon = 0;
  if (optimizer_ == Optimizer::adam) {
    // Adam's corrections for its zero start, moved out of the loop.
    const auto steps = static_cast<double>(++steps_);
    const double root = std::sqrt(1 - std::pow(kAdamPowerDecay, steps));
    rate *= root * (1 - momentum_) / (1 - std::pow(momentum_, steps));
    epsilon = kAdamEpsilon * root;
  }
  parallel_for(std::ssize(tasks_), threads_, [&](Index task, int /*worker*/) {
    for (const Piece& piece : tasks_[task]) update(piece, gradient, rate, epsilon);
  });
}

template <class T>
void Descent<T>::update(const Piece& piece, const Arrays<T>& gradient, double rate,
                        double epsilon) {
  const auto in = [&piece](auto& arrays) {
    return arrays.empty() ? nullptr : (arrays[piece.layer].*piece.array).row(0) + piece.first;
  };
  simd::update(simd::Update<T>{.size = piece.size,
                               .gradient = in(gradient),
                               .initial = in(initial_),
                               .moved = in(moved_),
                               .current = in(model_.arrays),
                               .velocity = in(velocity_),
                               .power = in(power_),
                               .multiplier = static_cast<T>(piece.multiplier),
                               .rate = static_cast<T>(rate),
                               .velocity_decay = static_cast<T>(momentum_),
                               .power_loss = static_cast<T>(1 - kAdamPowerDecay),
                               .epsilon = static_cast<T>(epsilon)});
}

template class Descent<float>;
template class Descent<double>;

}  // namespace tangentia
