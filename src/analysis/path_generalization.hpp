#pragma once

#include "analysis/generalization.hpp"
#include "dynamics/path.hpp"

namespace tangentia {

/// Fills in the test curve, the best stop and the snapshots, and returns whether they meet the
/// accuracy as far as the path goes. Their errors are the changes from the `shorter` path, if there
/// is one. `noise` is empty, or the path's `noise_energy`.
bool read_path_generalization(const MeanPath& path, const MeanPath* shorter, const Vector& noise,
                              const FollowedPoints& followed, const ForecastOptions& options,
                              Forecast& result);

}  // namespace tangentia
