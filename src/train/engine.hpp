#pragma once

#include <memory>

#include "dynamics/objective.hpp"
#include "model/model.hpp"

namespace tangentia {

/// One way to find a model's gradient. It keeps a reference to the model.
template <class T>
class GradientEngine {
 public:
  virtual ~GradientEngine() = default;

  /// Leaves the residuals in `objective`, and in `gradient` the derivatives of the loss with
  /// respect to the model's trained arrays.
  virtual void differentiate(View<const T> x, Objective& objective, Arrays<T>& gradient) = 0;

  /// If each of its tasks owns this many hidden units, their update is best shared alike.
  [[nodiscard]] virtual Index units_per_task() const { return 0; }
};

/// With more inputs, the fused engine's tables no longer fit in a cache.
inline constexpr Index kMaxFusedInputs = 128;

/// Whether the points lie on a line or on one circle about the origin, to rounding.
bool lies_on_arcs(MatrixView x);

/// Must be given these same points in every call.
template <class T>
std::unique_ptr<GradientEngine<T>> arc_engine(const Model<T>& model, View<const T> x);

/// These two take batches of up to `batch_size` points.
template <class T>
std::unique_ptr<GradientEngine<T>> fused_engine(const Model<T>& model, Index batch_size,
                                                int threads);
template <class T>
std::unique_ptr<GradientEngine<T>> dense_engine(const Model<T>& model, Index batch_size,
                                                int threads);

}  // namespace tangentia
