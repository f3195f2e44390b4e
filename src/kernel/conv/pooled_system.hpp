#pragma once

#include "kernel/tiled/tiled_system.hpp"

namespace tangentia {

/// Under a global average, an entry takes milliseconds. So each matrix is computed once and stored,
/// and in float64 unless float32 is asked for, since a second try would cost more than it saves.
std::unique_ptr<TiledSystem> pooled_system(const Binding& binding);

}  // namespace tangentia
