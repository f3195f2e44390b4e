#pragma once

#include <memory>
#include <optional>

#include "kernel/recursion.hpp"
#include "kernel/tiles.hpp"
#include "model/model.hpp"

namespace tangentia {

/// Below this many points the Gram matrix fits in a cache either way, and float32 gains little.
inline constexpr Index kFloat32Points = 1500;

/// A kernel of any kind, ready to take points. Keeps references to the network and to `x`.
class KernelSource {
 public:
  /// Checks what every kernel function takes. `x` holds the training points.
  KernelSource(const Network& network, MatrixView x, const KernelOptions& options);

  /// Checks further points.
  void check(MatrixView other) const;

  [[nodiscard]] Index rows_per_point() const { return model_ ? options_.outputs : 1; }
  template <class T>
  [[nodiscard]] std::unique_ptr<KernelPoints<T>> points(MatrixView x, int threads) const;

  /// K(x_i, x_i), for each row of the matrix.
  [[nodiscard]] Vector diagonal(MatrixView x) const;
  /// Whether float32 has the range for this kernel on these points.
  [[nodiscard]] bool fits_float32(MatrixView x) const;

 private:
  [[nodiscard]] std::vector<PointTrace> traces(MatrixView x) const;

  const Network& network_;
  MatrixView training_;
  KernelOptions options_;
  std::vector<KernelLayer> layers_;
  std::optional<Model<double>> model_;
};

}  // namespace tangentia
