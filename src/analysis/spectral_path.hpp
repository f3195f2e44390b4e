#pragma once

#include "dynamics/path.hpp"
#include "linalg/lanczos.hpp"

namespace tangentia {

/// The path under a squared loss, within the Ritz pairs of `functions`. The starts are the initial
/// residuals over ‖y‖, and under weight decay each is followed by its J w₀ over ‖y‖; so are the
/// path's coefficients. A step moves by `rate_at` its share of the learning rate, times `weight`
/// for each unit of eigenvalue.
MeanPath spectral_path(Lanczos::Functions functions, const ForecastOptions& options, double weight,
                       const std::function<double(double)>& rate_at);

}  // namespace tangentia
