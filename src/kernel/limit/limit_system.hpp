#pragma once

#include <array>

#include "kernel/limit/limit_points.hpp"
#include "kernel/tiled/tiled_system.hpp"

namespace tangentia {

/// The kernel of an infinitely wide network.
class LimitSystem : public BothPrecisions<LimitSystem, TiledSystem> {
 public:
  explicit LimitSystem(const Binding& binding);

  [[nodiscard]] std::span<const KernelLayer> layers() const { return layers_; }
  template <class T>
  [[nodiscard]] std::unique_ptr<KernelPoints<T>> make(MatrixView x, int threads) const {
    Matrix storage;
    return std::make_unique<LimitPoints<T>>(layers_, encoded(x, storage), options().normalize,
                                            threads);
  }

  [[nodiscard]] Matrix initial_outputs(Points which, Index outputs,
                                       const Execution& execution) const override;
  [[nodiscard]] Vector diagonal(Points which, int threads) const override;
  [[nodiscard]] std::optional<Matrix> null_part(MatrixView values) const override;
  [[nodiscard]] std::optional<Matrix> along_weights(Points which, Index outputs,
                                                    const Execution& execution) const override;
  [[nodiscard]] double fitted_top(MatrixView y, const Execution& execution) const override;
  [[nodiscard]] double bytes(Index points, Precision precision) const override;
  [[nodiscard]] double entry_cost() const override;
  [[nodiscard]] bool fits_float32(Points which) const override;

 protected:
  /// The first layer's inputs, which `storage` holds if they are not `x` itself.
  [[nodiscard]] MatrixView encoded(MatrixView x, Matrix& storage) const;
  /// The numbers that stand for one row.
  [[nodiscard]] virtual double features() const;

 private:
  [[nodiscard]] const std::vector<PointTrace>& traces(Points which) const;

  std::vector<KernelLayer> layers_;
  mutable std::array<std::vector<PointTrace>, 2> traces_;  ///< Found when they are first needed.
};

}  // namespace tangentia
