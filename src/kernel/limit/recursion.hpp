#pragma once

#include <span>
#include <vector>

#include "backend/simd/dual.hpp"
#include "model/sized_layers.hpp"
#include "tangentia/kernel.hpp"

namespace tangentia {

/// One layer of the infinite-width recursion. If the layer's inputs have the mean product C and
/// the tangent kernel T, its pre-activations have
///   the covariance  weight_variance · C + bias_variance  and
///   the kernel      carried · T + weight_gain · C + bias_gain.
/// The NNGP is the case in which nothing is carried and the gains are the variances.
struct KernelLayer {
  double weight_variance = 0;
  double bias_variance = 0;
  double carried = 0;
  double weight_gain = 0;
  double bias_gain = 0;
  bool residual = false;
  simd::Dual dual;  ///< The same in every layer.
};

/// The hidden layers, then the readout. The first layer's C is x·x' / dimension, after any
/// encoding.
std::vector<KernelLayer> kernel_layers(std::span<const SizedLayer> sized, KernelKind kind);

/// Of φ(z), for z normal with the standard deviation `spread`.
struct Branch {
  double size;  ///< The root mean square.
  double mean;
  double slopes;  ///< The mean square of φ'(z).
};
Branch branch_of(const simd::Dual& dual, double spread);

inline bool fits_float32(double value) { return value == 0 || (value > 1e-15 && value < 1e15); }

/// About the operations that the hidden layers take for one pair.
double layers_cost(std::span<const KernelLayer> layers);

struct PointTrace {
  double diagonal = 0;       ///< K(x, x), after any normalising and before the ridge.
  double factor = 1;         ///< What normalising multiplies the point's row of the kernel by.
  bool fits_float32 = true;  ///< No product of two fields can overflow or underflow.
};

/// Follows one point with the given root mean square through the layers, and writes its
/// simd::Field values, kFields for each layer.
PointTrace trace_point(std::span<const KernelLayer> layers, double root_mean_square, bool normalize,
                       std::span<double> fields);

std::vector<PointTrace> trace_points(std::span<const KernelLayer> layers, MatrixView x,
                                     bool normalize);

}  // namespace tangentia
