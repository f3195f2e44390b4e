#include "tangentia/harmonics.hpp"

#include "base/require.hpp"
#include "sphere/gegenbauer.hpp"

namespace tangentia {

double zonal(Index dimension, Index degree, double t) {
  require(dimension >= 2, "a sphere's ambient dimension is at least 2, not ", dimension);
  require_within(degree, 0, kMaxFrequency, "the degree");
  require(std::abs(t) <= 1 + 1e-12, "a zonal harmonic takes a cosine, but was given ", t);
  Gegenbauer polynomial(dimension, t);
  for (Index k = 0; k < degree; ++k) polynomial.advance();
  return polynomial.value();
}

}  // namespace tangentia
