#include "kernel/limit/recursion.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "backend/simd/kernel_map.hpp"
#include "core/require.hpp"
#include "kernel/limit/duals.hpp"

namespace tangentia {
namespace {

double share(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace

Branch branch_of(const simd::Dual& dual, double spread) {
  constexpr double kPeak = std::numbers::inv_sqrtpi / std::numbers::sqrt2;
  if (dual.form == simd::Dual::Form::relu) {
    const double both_sides = (1 + square(dual.leak)) / 2;
    return {spread * std::sqrt(both_sides), spread * (1 - dual.leak) * kPeak, both_sides};
  }
  require(spread < 1e70, "a pre-activation's size is ", spread,
          ", too large for this activation; scale the inputs");
  const auto [values, slopes] = simd::own_moments(dual, spread);
  if (dual.form != simd::Dual::Form::gelu) return {std::sqrt(values), dual.level, slopes};
  double mean = 0;
  for (const auto [weight, sharpness] : dual.erfs)
    mean += 2 * weight * kPeak * square(spread) / std::hypot(1 / std::sqrt(sharpness), spread);
  return {std::sqrt(values), mean, slopes};
}

std::vector<KernelLayer> kernel_layers(std::span<const SizedLayer> sized, KernelKind kind) {
  std::vector<KernelLayer> layers;
  if (kind == KernelKind::ntk) require_trained_layer(sized);
  for (const SizedLayer& layer : sized) {
    const auto fan_in = static_cast<double>(layer.inputs);
    const double weight_variance = layer.weights.variance() * fan_in;
    const bool tangent = kind == KernelKind::ntk;
    layers.push_back({.weight_variance = weight_variance,
                      .bias_variance = layer.bias.variance(),
                      .carried = tangent ? weight_variance : 0,
                      .weight_gain = tangent ? layer.weights.gain() * fan_in : weight_variance,
                      .bias_gain = tangent ? layer.bias.gain() : layer.bias.variance(),
                      .residual = layer.residual,
                      .dual = dual_of(layer.activation, layer.leak, Precision::float64)});
  }
  return layers;
}

double layers_cost(std::span<const KernelLayer> layers) {
  const simd::Dual& dual = layers[0].dual;
  const double layer = dual.form == simd::Dual::Form::relu
                           ? 80
                           : 200 * square(std::max<double>(dual.erfs.size(), 1));
  return layer * static_cast<double>(layers.size() - 1);
}

PointTrace trace_point(std::span<const KernelLayer> layers, double root_mean_square, bool normalize,
                       std::span<double> fields) {
  using namespace simd;
  constexpr double kRootHalf = 1 / std::numbers::sqrt2;
  PointTrace trace;
  double size = root_mean_square;  // Of the layer's inputs, as are the mean and the tangent kernel.
  double mean = 0;
  double tangent = 0;
  double* field = fields.data();
  for (const KernelLayer& layer : layers) {
    field[kReach] = std::sqrt(layer.weight_gain) * size;
    const double kernel = layer.carried * tangent + square(field[kReach]) + layer.bias_gain;
    // Outside this range the sums and products of kernel values overflow or lose their digits.
    require(kernel < 1e303 && (kernel > 1e-303 || field[kReach] == 0), "a kernel value is ", kernel,
            ", outside the range of double precision; scale the inputs, or change the weight std "
            "or the depth");
    trace.fits_float32 &= fits_float32(kernel) && fits_float32(layer.carried);
    if (&layer == &layers.back()) {
      if (normalize) trace.factor = share(1, std::sqrt(kernel));
      field[kSlope] = trace.factor;
      trace.diagonal = kernel * trace.factor * trace.factor;
      break;
    }

    const double signal = std::sqrt(layer.weight_variance) * size;
    const double offset = std::sqrt(layer.bias_variance);
    const double spread = std::hypot(signal, offset);
    field[kSignal] = share(signal, spread);
    // At the origin, units without a bias sit at their kink. The first step that moves the biases
    // turns half of them on, as the tiniest random bias would.
    field[kOffset] = spread > 0 ? offset / spread : 1;
    field[kSlope] = kRootHalf;

    const auto [branch, branch_mean, slopes] = branch_of(layer.dual, spread);
    const double branch_tangent = slopes * kernel;
    field[kSpread] = spread;
    field[kInverse] = share(1, branch);
    // Float32 loses the angle between nearly equal points of a smooth activation that is saturated.
    trace.fits_float32 &= layer.dual.form == Dual::Form::relu || spread < 1e3;
    if (!layer.residual) size = mean = tangent = 0;
    const double output = std::hypot(size, branch, std::sqrt(2 * mean) * std::sqrt(branch_mean));
    field[kSkip] = share(size, output);
    field[kBranch] = share(branch, output);
    field[kSkipMean] = share(mean, output);
    field[kBranchMean] = share(branch_mean, output);
    size = output;
    mean += branch_mean;
    tangent += branch_tangent;
    field += kFields;
  }
  return trace;
}

std::vector<PointTrace> trace_points(std::span<const KernelLayer> layers, MatrixView x,
                                     bool normalize) {
  std::vector<PointTrace> traces(x.rows());
  Vector fields(layers.size() * simd::kFields);
  for (Index i = 0; i < x.rows(); ++i) {
    traces[i] = trace_point(layers, norm(x.row(i)) / std::sqrt(x.cols()), normalize, fields);
  }
  return traces;
}

}  // namespace tangentia
