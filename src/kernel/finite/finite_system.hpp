#pragma once

#include "kernel/finite/finite_points.hpp"
#include "kernel/limit/limit_system.hpp"
#include "tangentia/model.hpp"

namespace tangentia {

/// The tangent kernel of a network's real weights. The infinite limit still tells the range of its
/// values, and the network's outputs are the same.
class FiniteSystem final : public BothPrecisions<FiniteSystem, LimitSystem> {
 public:
  explicit FiniteSystem(const Binding& binding)
      : BothPrecisions(binding),
        model_(network(), initial_weights(network(), x().cols(), options().outputs)) {}

  template <class T>
  [[nodiscard]] std::unique_ptr<KernelPoints<T>> make(MatrixView x, int threads) const {
    Matrix storage;
    return std::make_unique<FinitePoints<T>>(model_, encoded(x, storage), options().normalize,
                                             threads);
  }

  [[nodiscard]] PlannedGram gram(Precision precision, SolverMemory solver,
                                 const Execution& execution) const override;
  [[nodiscard]] Precision precision_for(std::optional<Precision> wanted,
                                        double accuracy) const override;
  [[nodiscard]] Index rows_per_point() const override { return options().outputs; }
  [[nodiscard]] std::optional<Matrix> null_part(MatrixView /*values*/) const override { return {}; }
  [[nodiscard]] double entry_cost() const override { return 2 * features() + 50; }

  // Weights that were given need not be of the size that the layers state.
  [[nodiscard]] bool fits_float32(Points which) const override {
    return network().weights.empty() && LimitSystem::fits_float32(which);
  }

  [[nodiscard]] Vector diagonal(Points which, int threads) const override {
    const Index block = ceil_div(8 * simd::kTile, rows_per_point());
    Vector all;
    for (Index first = 0; first < count(which); first += block) {
      const MatrixView part = x(which).slice(first, std::min(block, count(which) - first));
      all.append_range(make<double>(part, threads)->diagonal());
    }
    return all;
  }

 private:
  [[nodiscard]] bool is_faster_by_passes() const;
  [[nodiscard]] double features() const override {
    return LimitSystem::features() + 2 * unit_count(model_.layers);
  }

  Model<double> model_;
};

}  // namespace tangentia
