#pragma once

#include "tangentia/kernel.hpp"

namespace tangentia::test {

/// λ_k for each k up to `max_frequency` ≤ 300, from the textbook recursion and Gauss's rule in θ,
/// with 80 digits.
Vector precise_spectrum(const NtkOptions& network, KernelKind kind, int dimension,
                        int max_frequency);

}  // namespace tangentia::test
