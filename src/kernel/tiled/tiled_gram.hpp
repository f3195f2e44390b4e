#pragma once

#include <memory>

#include "kernel/tiled/tiled_system.hpp"

namespace tangentia {

/// The bytes of all the tiles that one of these ranks works on, at most.
double tile_bytes(Index size, Precision precision, const Ranks* ranks);

/// The lower triangle in tiles, without the ridge. It stores `bytes` of them, and recomputes the
/// others in each product.
std::unique_ptr<SymmetricOperator> tiled_gram(const TiledSystem& system, Precision precision,
                                              double bytes, const Execution& execution);

}  // namespace tangentia
