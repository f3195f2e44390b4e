#pragma once

#include "tangentia/train.hpp"

namespace tangentia {

/// What a run uses, where its options leave the choice open.
struct Plan {
  Weights initial;
  Index batch_size = 0;
  double rate = 0;
  Engine engine = Engine::dense;
  Precision precision = Precision::float64;
};

/// Checks the arguments of `train`, and makes the choices.
Plan plan_training(const Network& network, MatrixView x, MatrixView y, const TrainOptions& options,
                   const Execution& execution);

}  // namespace tangentia
