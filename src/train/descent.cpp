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
Descent<T>::Descent(Model<T>& model, const TrainOptions& options, double rate, int threads)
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
    add_pieces(l, &LayerArrays<T>::weights, model.layers[l].weights);
    add_pieces(l, &LayerArrays<T>::bias, model.layers[l].bias);
  }
}

template <class T>
void Descent<T>::add_pieces(Index layer, Padded<T> LayerArrays<T>::*array,
                            const SizedParameters& parameters) {
  const Padded<T>& values = initial_[layer].*array;
  const Index size = parameters.trained ? values.rows() * values.stride() : 0;
  for (Index first = 0; first < size; first += kPieceSize) {
    pieces_.push_back(
        {layer, array, first, std::min(kPieceSize, size - first), parameters.multiplier});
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
  parallel_for(std::ssize(pieces_), threads_, [&](Index task, int /*worker*/) {
    const Piece& piece = pieces_[task];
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
  });
}

template class Descent<float>;
template class Descent<double>;

}  // namespace tangentia
