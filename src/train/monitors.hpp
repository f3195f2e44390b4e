#pragma once

#include "model/model.hpp"
#include "tangentia/train.hpp"

namespace tangentia {

/// `Reading::distance`.
double distance_moved(const Weights& initial, const Weights& weights);

/// Takes the readings that compare a network with its initial state. Keeps references.
class Monitor {
 public:
  Monitor(const Network& network, const Weights& initial, MatrixView x, Monitors wanted,
          int threads);

  void read(const Weights& weights, Reading& reading) const;

 private:
  void read_signs(const Model<double>& model, Reading& reading) const;

  const Network& network_;
  const Weights& initial_;
  MatrixView x_;
  Monitors wanted_;
  int threads_;
  std::vector<std::vector<bool>> initial_signs_;  ///< For each point, of all hidden units.
  Matrix sample_;
  Matrix initial_gram_;
};

}  // namespace tangentia
