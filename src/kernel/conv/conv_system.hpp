#pragma once

#include "kernel/conv/images.hpp"
#include "kernel/tiled/tiled_system.hpp"

namespace tangentia {

/// The kernel of an infinitely wide convolutional network.
class ConvSystem : public BothPrecisions<ConvSystem, TiledSystem> {
 public:
  explicit ConvSystem(const Binding& binding);

  template <class T>
  [[nodiscard]] std::unique_ptr<KernelPoints<T>> make(MatrixView x, int threads) const;

  [[nodiscard]] Matrix between(MatrixView x, MatrixView other,
                               const Execution& execution) const override;
  [[nodiscard]] Matrix entries(const Execution& execution) const override;
  [[nodiscard]] double resolution(MatrixView entries) const override;
  [[nodiscard]] Matrix initial_outputs(Points which, Index outputs,
                                       const Execution& execution) const override;
  [[nodiscard]] Vector diagonal(Points which, int threads) const override;
  [[nodiscard]] double bytes(Index points, Precision precision) const override;
  [[nodiscard]] double entry_cost() const override { return kernel_.entry_cost(); }
  [[nodiscard]] bool fits_float32(Points which) const override;

 protected:
  /// K(x_i, other_j), of which a symmetric one takes half the work. The `ranks` share that.
  [[nodiscard]] Matrix whole(MatrixView x, MatrixView other, Precision precision,
                             const Ranks* ranks, const Execution& execution) const;
  [[nodiscard]] Matrix with_ridge(Matrix gram) const;

 private:
  ConvKernel kernel_;
};

}  // namespace tangentia
