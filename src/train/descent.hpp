#pragma once

#include "model/model.hpp"
#include "tangentia/train.hpp"

namespace tangentia {

/// The optimiser's state. It keeps a reference to the model, whose trained arrays it changes.
template <class T>
class Descent {
 public:
  Descent(Model<T>& model, const TrainOptions& options, double rate, int threads,
          Index units_per_task);

  void step(const Arrays<T>& gradient);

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
  void update(const Piece& piece, const Arrays<T>& gradient, double rate, double epsilon);

  Model<T>& model_;
  Optimizer optimizer_;
  double rate_;
  double momentum_;
  int threads_;
  Arrays<T> initial_;
  Arrays<T> moved_;
  Arrays<T> velocity_;
  Arrays<T> power_;
  std::vector<std::vector<Piece>> tasks_;
  Index steps_ = 0;
};

}  // namespace tangentia
