#pragma once

#include "backend/simd/update.hpp"
#include "model/model.hpp"
#include "tangentia/train.hpp"

namespace tangentia {

/// v ← momentum · v + g, then w ← w - rate · (v + direct · g).
struct Stride {
  double rate = 0;
  double momentum = 0;
  double direct = 0;
};

/// The numbers of an optimiser that change from step to step.
class StepRule {
 public:
  StepRule(const TrainOptions& options, double rate);
  [[nodiscard]] bool has_velocity() const { return stride_.momentum > 0; }
  [[nodiscard]] bool has_power() const { return optimizer_ == Optimizer::adam; }
  void retune(const Stride& stride) { stride_ = stride; }
  /// The next step's update, without its arrays, at this share of the rate.
  template <class T>
  simd::Update<T> next(double share);

 private:
  Optimizer optimizer_;
  double weight_decay_;
  Stride stride_;
  Index steps_ = 0;
};

/// The optimiser's state for one row of weights.
class FlatDescent {
 public:
  FlatDescent(const Vector& initial, const TrainOptions& options, double rate, int threads);
  void step(const Vector& gradient, double share, Vector& weights);
  [[nodiscard]] StepRule& rule() { return rule_; }

 private:
  enum Row { kInitial, kMoved, kVelocity, kPower, kRows };
  StepRule rule_;
  int threads_;
  Padded<double> rows_;
};

/// The optimiser's state for a network. It keeps a reference to the model, whose trained arrays it
/// changes.
template <class T>
class Descent {
 public:
  Descent(Model<T>& model, const TrainOptions& options, double rate, int threads,
          Index units_per_task);

  void step(const Arrays<T>& gradient, double share);
  [[nodiscard]] StepRule& rule() { return rule_; }

  /// The change of each parameter so far, without its multiplier.
  [[nodiscard]] const Arrays<T>& moved() const { return moved_; }

 private:
  /// A stretch of one array's memory.
  struct Piece {
    Index layer;
    Padded<T> LayerArrays<T>::* array;
    Index first;
    Index size;
    double multiplier;
  };

  void add_pieces(Index layer, Padded<T> LayerArrays<T>::* array, const SizedParameters& parameters,
                  Index units_per_task);
  void update(const Piece& piece, const Arrays<T>& gradient, simd::Update<T> job);

  Model<T>& model_;
  StepRule rule_;
  int threads_;
  Arrays<T> initial_;
  Arrays<T> moved_;
  Arrays<T> velocity_;
  Arrays<T> power_;
  std::vector<std::vector<Piece>> tasks_;
};

}  // namespace tangentia
