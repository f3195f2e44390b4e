#pragma once

#include <memory>
#include <optional>

#include "kernel/recursion.hpp"
#include "kernel/tiles.hpp"
#include "model/model.hpp"

namespace tangentia {

/// With fewer points, a stored matrix is as fast as a structured one.
inline constexpr Index kStructuredPoints = 600;

constexpr double bytes_of(Precision precision) { return precision == Precision::float32 ? 4 : 8; }

/// A kernel of any kind, ready to take points. Keeps references to the network and to `x`.
class KernelSource {
 public:
  /// Checks what every kernel function takes. `x` holds the training points.
  KernelSource(const Network& network, MatrixView x, const KernelOptions& options);

  /// Checks further points.
  void check(MatrixView other) const;

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] MatrixView x() const { return training_; }
  [[nodiscard]] const KernelOptions& options() const { return options_; }
  [[nodiscard]] std::span<const KernelLayer> layers() const { return layers_; }
  [[nodiscard]] bool is_precomputed() const { return layers_.empty(); }
  [[nodiscard]] bool is_limit() const { return !is_precomputed() && !model_; }

  /// The rounding of an entry in double precision, relative to √(K(x,x) K(x',x')).
  [[nodiscard]] double resolution() const { return resolution_; }
  /// Of the Gram matrix.
  [[nodiscard]] Index size() const { return training_.rows() * rows_per_point(); }
  /// What `points` takes for so many.
  [[nodiscard]] double bytes(Index points, Precision precision) const;
  /// About the operations that one entry takes.
  [[nodiscard]] double entry_cost() const;

  [[nodiscard]] Index rows_per_point() const { return model_ ? options_.outputs : 1; }
  template <class T>
  [[nodiscard]] std::unique_ptr<KernelPoints<T>> points(MatrixView x, int threads) const;

  /// K(x_i, x_i), for each row of the matrix.
  [[nodiscard]] Vector diagonal(MatrixView x, int threads) const;
  /// Whether float32 has the range for this kernel on these points.
  [[nodiscard]] bool fits_float32(MatrixView x) const;

 private:
  [[nodiscard]] std::vector<PointTrace> traces(MatrixView x) const;
  /// The numbers that stand for one row.
  [[nodiscard]] double features() const;

  const Network& network_;
  MatrixView training_;
  KernelOptions options_;
  double resolution_ = kEntryRounding;
  std::vector<KernelLayer> layers_;
  std::optional<Model<double>> model_;
  mutable std::vector<PointTrace> training_traces_;  ///< Found when they are first needed.
};

}  // namespace tangentia
