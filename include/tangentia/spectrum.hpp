#pragma once

#include <optional>
#include <vector>

#include "tangentia/eigenpairs.hpp"
#include "tangentia/kernel.hpp"

namespace tangentia {

struct SpectrumOptions {
  Index top = 10;  ///< Leading eigenpairs wanted; at most n are returned.
  /// The smallest eigenvalue needs a dense factorisation, so it is found only up to this n.
  Index dense_limit = 5000;
  KernelOptions kernel{};
};

struct Spectrum {
  Eigenpairs leading;  ///< Of G / n.
  /// How many eigenvalues equal leading.values[j] to within their errors.
  std::vector<Index> multiplicities;
  bool last_multiplicity_cut = false;  ///< The last value repeats beyond those counted.
  /// Of G / n. It is 0 where it cannot be told from zero, that is, below `resolution`.
  std::optional<double> smallest;
  double resolution = 0;

  /// Whether the last value is listed less often than it occurs.
  [[nodiscard]] bool cuts_multiplicity() const;
};

/// The spectrum of G / n on the rows of `x`, in double precision.
[[nodiscard]] Spectrum spectrum(const Network& network, MatrixView x,
                                const SpectrumOptions& options = {},
                                const Execution& execution = {});

/// The same for any system. `options.kernel` is not used.
[[nodiscard]] Spectrum spectrum(const TangentSystem& system, const SpectrumOptions& options = {},
                                const Execution& execution = {});

}  // namespace tangentia
