#include "core/require.hpp"
#include "kernel/conv/conv_system.hpp"
#include "kernel/conv/pooled_system.hpp"
#include "kernel/finite/finite_system.hpp"
#include "kernel/precomputed/precomputed_system.hpp"
#include "kernel/structured/circle.hpp"
#include "kernel/structured/grid.hpp"
#include "linalg/ridged.hpp"

// Here each kind of kernel, and each way to multiply by it, is chosen.
namespace tangentia {
namespace {

// An operator, with its transforms for two vectors at once, takes at most this for each point.
constexpr double kStructuredBytes = 400;

// An infinite-width kernel that looks for a way to multiply without tiles.
class StructuredSystem final : public LimitSystem {
 public:
  using LimitSystem::LimitSystem;

  [[nodiscard]] PlannedGram gram(Precision precision, SolverMemory solver,
                                 const Execution& execution) const override {
    if (!is_structured()) return LimitSystem::gram(precision, solver, execution);
    const double room = room_beside(structure_bytes(), solver, execution);
    auto bare = (is_stationary_grid(*this) ? grid_gram : circle_gram)(*this, execution);
    return {std::make_unique<Ridged>(std::move(bare), ridge()), room};
  }

  [[nodiscard]] CrossProducts cross(Precision precision,
                                    const Execution& execution) const override {
    if (CrossProducts on_grid = grid_cross(*this, x(Points::test), execution)) return on_grid;
    if (CrossProducts on_circle = circle_cross(*this, x(Points::test), execution)) return on_circle;
    return LimitSystem::cross(precision, execution);
  }

  [[nodiscard]] Precision precision_for(std::optional<Precision> wanted,
                                        double accuracy) const override {
    return is_structured() ? Precision::float64 : LimitSystem::precision_for(wanted, accuracy);
  }

  [[nodiscard]] double working_bytes(Precision precision) const override {
    return is_structured() ? std::max(structure_bytes(), bytes(count(Points::training), precision))
                           : LimitSystem::working_bytes(precision);
  }

  // On a grid, the encoded points alone would take more time and memory than the forecast.
  [[nodiscard]] std::optional<Matrix> null_part(MatrixView values) const override {
    return is_stationary_grid(*this) ? std::nullopt : LimitSystem::null_part(values);
  }

 private:
  [[nodiscard]] bool is_structured() const {
    return is_stationary_grid(*this) || is_structured_circle(*this);
  }
  [[nodiscard]] double structure_bytes() const {
    return kStructuredBytes * static_cast<double>(size());
  }
};

std::unique_ptr<TiledSystem> tiled_system(const Network& network, MatrixView x,
                                          const KernelOptions& options, MatrixView test_x = {}) {
  require_data(x, "the input");
  require_non_negative(options.ridge, "the ridge");
  check_test_set(test_x, {}, x.cols(), 0);
  require(options.precision == Precision::float64 || network.convolution.has_value(),
          "only a convolutional kernel's entries can be computed in float32");
  const Binding binding{network, x, test_x.rows() > 0 ? test_x : x, options};
  switch (options.kind) {
    case KernelKind::precomputed: return precomputed_system(binding);
    case KernelKind::finite: return std::make_unique<FiniteSystem>(binding);
    default: break;
  }
  if (is_pooled(network)) return pooled_system(binding);
  if (network.convolution) return std::make_unique<ConvSystem>(binding);
  return std::make_unique<StructuredSystem>(binding);
}

}  // namespace

std::unique_ptr<TangentSystem> network_system(const Network& network, MatrixView x,
                                              const KernelOptions& options, MatrixView test_x) {
  return tiled_system(network, x, options, test_x);
}

Matrix gram_matrix(const Network& network, MatrixView x, const KernelOptions& options,
                   const Execution& execution) {
  return tiled_system(network, x, options)->entries(execution);
}

Matrix cross_kernel(const Network& network, MatrixView x, MatrixView other,
                    const KernelOptions& options, const Execution& execution) {
  require_data(x, "the test input");
  return tiled_system(network, other, options, x)->between(x, other, execution);
}

double entry_seconds(const Network& network, MatrixView x, const KernelOptions& options) {
  // Measured on a core with AVX2, in float32. Float64 has half the lanes, and longer polynomials.
  constexpr double kOperationSeconds = 1e-11;
  return tiled_system(network, x, options)->entry_cost() * kOperationSeconds *
         (options.precision == Precision::float32 ? 1 : 2.6);
}

std::unique_ptr<SymmetricOperator> gram_operator(const Network& network, MatrixView x,
                                                 const KernelOptions& options, Precision precision,
                                                 const Execution& execution) {
  return tiled_system(network, x, options)->gram(precision, {}, execution).matrix;
}

}  // namespace tangentia
