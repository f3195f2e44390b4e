#pragma once

#include <memory>

#include "tangentia/network.hpp"
#include "tangentia/system.hpp"

namespace tangentia {

enum class KernelKind {
  ntk,   ///< The neural tangent kernel of the trained parameters.
  nngp,  ///< The covariance of the output at initialisation.
  /// The tangent kernel of the seed's real weights. With C outputs, a point has C adjacent rows.
  finite,
  /// Your own: `x` is the Gram matrix, and a test point is its row of kernel values against the
  /// training points. The network is not used.
  precomputed,
};

struct KernelOptions {
  KernelKind kind = KernelKind::ntk;
  bool normalize = false;  ///< Divide by √(K(x,x) K(x',x')). Points with K(x,x) = 0 stay 0.
  double ridge = 0;        ///< Added to the diagonal of a Gram matrix, after normalising.
  Index outputs = 1;       ///< Of a finite kernel. Functions that take a target use its columns.
  /// In which a convolutional kernel's whole matrices are computed. Others have only float64.
  Precision precision = Precision::float64;
};

/// Whether a network's own training follows this kernel.
[[nodiscard]] constexpr bool describes_training(const KernelOptions& options) {
  return (options.kind == KernelKind::ntk || options.kind == KernelKind::finite) &&
         !options.normalize && options.ridge == 0;
}

/// The network's kernel on the rows of `x`, with test points if there are any. It keeps references
/// to the network and to both views, and serves one thread at a time.
[[nodiscard]] std::unique_ptr<TangentSystem> network_system(const Network& network, MatrixView x,
                                                            const KernelOptions& options = {},
                                                            MatrixView test_x = {});

/// The Gram matrix G_ij = K(x_i, x_j) of the network at infinite width, for one output; further
/// outputs have the same kernel and are independent. Rows of `x` may have any length.
///
/// Entries are within about 1e-13 √(G_ii G_jj) of the exact values, also for nearly equal and
/// nearly opposite points. Costs n² (D + 40 depth) operations. Throws `Cancelled` if cancelled.
[[nodiscard]] Matrix gram_matrix(const Network& network, MatrixView x,
                                 const KernelOptions& options = {},
                                 const Execution& execution = {});

/// The relative error of each layer's expansion, measured against a longer one. It is 0 unless the
/// activation is tanh, the sigmoid or SiLU, which have no closed form.
[[nodiscard]] double expansion_error(Activation activation);

/// K(x_i, other_j). The ridge is not added.
[[nodiscard]] Matrix cross_kernel(const Network& network, MatrixView x, MatrixView other,
                                  const KernelOptions& options = {},
                                  const Execution& execution = {});

/// About the time of one core that an entry takes.
[[nodiscard]] double entry_seconds(const Network& network, MatrixView x,
                                   const KernelOptions& options = {});

/// The Gram matrix as an operator. It stores one triangle, or as much of it as `execution.memory`
/// allows, and recomputes the rest in each product. On some circles and grids (docs/large-data.md)
/// it multiplies in float64 and stores no matrix. It keeps no reference to its arguments, unless
/// the kernel is precomputed.
[[nodiscard]] std::unique_ptr<SymmetricOperator> gram_operator(
    const Network& network, MatrixView x, const KernelOptions& options = {},
    Precision precision = Precision::float64, const Execution& execution = {});

}  // namespace tangentia
