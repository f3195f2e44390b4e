#pragma once

#include "kernel/tiled/tiles.hpp"
#include "model/passes.hpp"

namespace tangentia {

/// Points under the tangent kernel of a finite network, with one row for each output. The kernel is
/// the sum over layers of (δδᵀ) ∘ (hhᵀ), so no Jacobian is formed.
template <class T>
class FinitePoints final : public KernelPoints<T> {
 public:
  FinitePoints(const Model<double>& model, MatrixView x, bool normalize, int threads)
      : FinitePoints(model, x, normalize, threads, *passes_for(model, x.rows(), threads)) {}
  /// `passes` come from `passes_for`, and have caught up with the model.
  FinitePoints(const Model<double>& model, MatrixView x, bool normalize, int threads,
               Passes<double>& passes);
  static std::unique_ptr<Passes<double>> passes_for(const Model<double>& model, Index points,
                                                    int threads);

  void compute(Index first_row, const KernelPoints<T>& columns, Index first_col,
               View<T> tile) const override;

  /// The network's own, one for each row.
  [[nodiscard]] const Vector& outputs() const { return outputs_; }
  /// Moves the model that the points came from by Σ coefficient · gradient of each row's output.
  /// The points must not be normalised.
  void add_gradients(std::span<const double> coefficients, Model<T>& model, int threads) const;

 private:
  struct Factors {
    Index layer;
    PackedRows<T> inputs;  ///< Times the root of the weights' gain, and then that of the bias's.
    PackedRows<T> slopes;
  };

  std::vector<Factors> factors_;
  Vector outputs_;
};

}  // namespace tangentia
