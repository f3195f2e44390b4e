#pragma once

#include <memory>

#include "tangentia/train.hpp"
#include "train/objective.hpp"
#include "train/plan.hpp"

namespace tangentia {

/// A network in training, in whichever precision and on whichever engine.
class Trainee {
 public:
  virtual ~Trainee() = default;

  /// Finds the gradient on the next batch, and returns that batch with its residuals.
  virtual const Objective& differentiate() = 0;
  /// Takes a step along that gradient.
  virtual void descend() = 0;

  /// The outputs at the current weights, with nothing subtracted.
  [[nodiscard]] virtual Matrix outputs(MatrixView x) const = 0;
  /// All training points, with their residuals at the weights of the last `differentiate`.
  virtual const Objective& whole() = 0;
  [[nodiscard]] virtual Weights weights() const = 0;
};

/// Keeps a reference to the plan.
std::unique_ptr<Trainee> make_trainee(const Network& network, MatrixView x, MatrixView y,
                                      const Plan& plan, const TrainOptions& options, int threads);

}  // namespace tangentia
