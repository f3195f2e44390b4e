#pragma once

#include "forecast/decay.hpp"
#include "tangentia/forecast.hpp"

namespace tangentia {

/// The linear model behind a finished forecast.
struct LinearModel {
  MatrixView residual;  ///< Before training, relative to ‖y‖.
  Rule measure;         ///< Of its learnable part, over the eigenvalues of G.
  Dynamics dynamics;
};

/// Nothing if the kernel describes no network, or the network is too large to probe.
std::optional<Trust> find_trust(const Network& network, MatrixView x, MatrixView y,
                                const KernelOptions& kernel, const LinearModel& model,
                                const Forecast& forecast, const Execution& execution);

}  // namespace tangentia
