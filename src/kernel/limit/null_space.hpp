#pragma once

#include <optional>

#include "kernel/limit/recursion.hpp"

namespace tangentia {

/// The projection of each column of `values` on the null space of the Gram matrix, or nothing if
/// the network is not one whose null space is known. `x` is encoded.
///
/// It follows from the points' symmetries and not from computed eigenvalues, so a tiny eigenvalue
/// is never taken for zero. docs/mathematics.md gives the argument.
std::optional<Matrix> null_space_part(std::span<const KernelLayer> layers, MatrixView x,
                                      MatrixView values, bool normalize);

}  // namespace tangentia
