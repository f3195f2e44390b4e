#pragma once

#include <span>

#include "backend/simd/dual.hpp"
#include "backend/simd/layout.hpp"
#include "tangentia/matrix.hpp"

// The layer recursion of the infinite-width kernels; docs/mathematics.md derives it.

namespace tangentia::simd {

/// A layer's kernel is carried · T + (reach reach') cos + bias, where T is the tangent kernel of
/// its inputs and cos their correlation.
template <class T>
struct LayerTerms {
  T carried;
  T bias;
  bool residual;
};

/// What a layer needs to know of one point. Layer l's value is in row l · kFields + field.
enum Field {
  kReach,       ///< Root of the point's own term from the trained weights.
  kSignal,      ///< Root of the share of the pre-activation's variance that comes from the inputs.
  kOffset,      ///< The same for the bias.
  kSlope,       ///< The root of the share of ReLUs that are on. In the readout, a final factor.
  kSpread,      ///< Smooth activations: the pre-activation's standard deviation.
  kInverse,     ///< One over the root mean square of φ(z), or 0.
  kSkip,        ///< Residual layers: the inputs' root mean square, over that of the layer's output.
  kBranch,      ///< The same for φ(z).
  kSkipMean,    ///< The inputs' mean, over the output's root mean square.
  kBranchMean,  ///< The same for φ(z).
  kFields,
};

/// Turns a tile of cosines between input points into kernel values, in place.
template <class T>
struct KernelMap {
  View<T> tile;  ///< At most kTile columns, padded.
  Dual dual;
  std::span<const LayerTerms<T>> layers;
  View<const T> row_fields;      ///< One column for each row of the tile.
  View<const T> column_fields;   ///< One column for each column of the tile, padded.
  View<const T> row_directions;  ///< The row points as unit vectors.
  const T* column_panels;        ///< The column points, in transposed groups of kPanel<T>.
};

void map_kernel(const KernelMap<float>& job);
void map_kernel(const KernelMap<double>& job);

/// E[φ(z)²] and E[φ'(z)²] of a smooth activation, for z normal with this standard deviation.
std::pair<double, double> own_moments(const Dual& dual, double spread);

}  // namespace tangentia::simd
