#pragma once

#include "dynamics/batch_noise.hpp"
#include "tangentia/system.hpp"

namespace tangentia {

/// The bytes that `noise_spectrum` takes beside the matrix.
double noise_spectrum_bytes(Index size);

/// From about twenty products of the system's `gram` with a few vectors each. `top` is its top
/// eigenvalue.
NoiseSpectrum noise_spectrum(const TangentSystem& system, const SymmetricOperator& gram, double top,
                             const Execution& execution);

}  // namespace tangentia
