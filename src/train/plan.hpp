#pragma once

#include "dynamics/batches.hpp"
#include "model/sized_layers.hpp"
#include "tangentia/train.hpp"

namespace tangentia {

/// What a run uses, where its options leave the choice open.
struct Plan {
  Index batch_size = 0;
  double rate = 0;
  Engine engine = Engine::dense;
  Precision precision = Precision::float64;
  double step_seconds = 0;  ///< As the function below counts them, or 0 for a user's own model.
  /// A step costs as much as this share of a step on the full batch.
  double step_share = 1;
};

/// The fastest. `x` is not yet encoded.
Engine engine_for(const Network& network, MatrixView x, Index outputs, Index batch_size);

/// About the seconds of two cores that a step takes, from a count of its operations.
double step_seconds(std::span<const SizedLayer> layers, Index points, Engine engine,
                    Precision precision);

/// Whether its square lies well inside the range of double precision.
inline bool is_trainable_size(MatrixView y) { return norm(y) > 1e-100 && norm(y) < 1e100; }

/// Checks what a run of any model takes.
void check_training(MatrixView y, Index test_points, const TrainOptions& options);

/// The batch size and the rate. `curvature` is asked only if the default rate needs it.
Plan plan_steps(MatrixView y, const TrainOptions& options,
                const std::function<Curvature()>& curvature);

/// The same for one of our networks, with the engine and the precision.
Plan plan_network(const Network& network, const Weights& initial, MatrixView x, MatrixView y,
                  const TrainOptions& options, const Execution& execution);

}  // namespace tangentia
