#pragma once

#include "backend/simd/kernel_map.hpp"
#include "kernel/limit/recursion.hpp"
#include "kernel/tiled/tiles.hpp"

namespace tangentia {

/// Points under the kernel of an infinitely wide network.
template <class T>
class LimitPoints final : public KernelPoints<T> {
 public:
  LimitPoints(std::span<const KernelLayer> layers, MatrixView x, bool normalize, int threads);

  void compute(Index first_row, const KernelPoints<T>& columns, Index first_col,
               View<T> tile) const override;

 private:
  simd::Dual dual_;
  std::vector<simd::LayerTerms<T>> terms_;
  Padded<T> fields_;
  PackedRows<T> directions_;
};

}  // namespace tangentia
