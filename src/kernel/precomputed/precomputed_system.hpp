#pragma once

#include "kernel/tiled/tiled_system.hpp"

namespace tangentia {

/// Each point is its row of kernel values against the training points.
std::unique_ptr<TiledSystem> precomputed_system(const Binding& binding);

}  // namespace tangentia
