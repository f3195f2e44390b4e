#pragma once

#include "backend/simd/dual.hpp"
#include "tangentia/operator.hpp"

namespace tangentia {

/// An expansion is as long as the precision needs.
simd::Dual dual_of(Activation activation, double leak, Precision precision);

}  // namespace tangentia
