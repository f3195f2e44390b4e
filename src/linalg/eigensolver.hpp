#pragma once

#include "tangentia/matrix.hpp"

namespace tangentia {

/// The most that `leading_eigenpairs` takes.
double eigensolver_bytes(Index size, Index count);

}  // namespace tangentia
