#pragma once

#include <optional>

#include "tangentia/kernel.hpp"

namespace tangentia {

struct EstimatorOptions {
  KernelOptions kernel{};  ///< Its ridge is not used.
  /// Without these two, leave-one-out chooses the ridge, or with `early_stopping` the steps.
  std::optional<double> ridge{};
  std::optional<Index> steps{};  ///< At half the stable learning rate.
  bool early_stopping = false;
  bool intercept = false;  ///< Fit what remains of y after its mean.
  /// How often each point counts. Given weights take a dense Gram matrix, twice.
  std::span<const double> weights{};
};

/// The function intercept + `outputs_from` these coefficients.
struct Estimate {
  Matrix coefficients;
  Vector intercept;  ///< One for each output.
  double ridge = 0;
  std::optional<Index> steps;
};

/// A regularised fit of the linearised network.
[[nodiscard]] Estimate estimate(const Network& network, MatrixView x, MatrixView y,
                                const EstimatorOptions& options = {},
                                const Execution& execution = {});

}  // namespace tangentia
