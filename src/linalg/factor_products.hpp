#pragma once

#include "tangentia/factors.hpp"

namespace tangentia {

/// The most that `add_factor_products` takes for a block with so many rows and columns.
double factor_product_bytes(Index rows, Index cols);

/// Adds the dot products of the Jacobian's rows, which are `outputs` to a point. If both factors
/// are one object, only the upper triangle of `block` is right afterwards.
void add_factor_products(const LazyFactor& left, const LazyFactor& right, Index outputs,
                         View<double> block, int threads);

}  // namespace tangentia
