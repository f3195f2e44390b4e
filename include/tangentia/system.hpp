#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "tangentia/execution.hpp"
#include "tangentia/operator.hpp"

namespace tangentia {

/// Takes rows of coefficients a, one for each row of the Gram matrix, to rows that hold
/// Σ a_i K(x_i, ·) at the test points.
using CrossProducts = std::function<Matrix(MatrixView)>;

/// Bytes that a solver takes beside its operator.
struct SolverMemory {
  double least = 0;
  double wanted = 0;  ///< It gets these before any of the matrix is stored, up to half of all.
};

struct PlannedGram {
  std::unique_ptr<SymmetricOperator> matrix;
  double spare = 0;  ///< The bytes that it leaves the solver, the same on every rank.
};

enum class Points { training, test };

/// A kernel that is bound to its training and test points: all that an analysis sees. Without test
/// points of its own, the training points stand in. Only the first group must be implemented.
class TangentSystem {
 public:
  virtual ~TangentSystem() = default;

  [[nodiscard]] virtual Index count(Points which) const = 0;
  /// 1 if one matrix serves each output alike, and otherwise the number of outputs, whose rows are
  /// then adjacent.
  [[nodiscard]] virtual Index rows_per_point() const = 0;
  /// The Gram matrix with its ridge. It refuses, before it allocates, what cannot fit.
  [[nodiscard]] virtual PlannedGram gram(Precision precision, SolverMemory solver,
                                         const Execution& execution) const = 0;
  /// Each call may compute the whole cross kernel, so it should bring many rows.
  [[nodiscard]] virtual CrossProducts cross(Precision precision,
                                            const Execution& execution) const = 0;
  /// The outputs before training.
  [[nodiscard]] virtual Matrix initial_outputs(Points which, Index outputs,
                                               const Execution& execution) const = 0;

  /// The rows of the Gram matrix.
  [[nodiscard]] Index size() const { return count(Points::training) * rows_per_point(); }
  [[nodiscard]] virtual double ridge() const { return 0; }
  /// The whole matrix. Default: by products.
  [[nodiscard]] virtual Matrix entries(const Execution& execution) const;
  /// The rounding of those entries, relative to the diagonal. Default: what their digits show.
  [[nodiscard]] virtual double resolution(MatrixView entries) const;
  /// The kernel of these points against all training points, without the ridge. Default: by
  /// products, and for training points alone.
  [[nodiscard]] virtual Matrix rows(Points which, std::span<const Index> points,
                                    const Execution& execution) const;
  /// K(x, x) for each row, without the ridge. Default: unknown, and so empty.
  [[nodiscard]] virtual Vector diagonal(Points /*which*/, int /*threads*/) const { return {}; }
  /// The projection of each column of `values` on the null space, if that is known exactly.
  [[nodiscard]] virtual std::optional<Matrix> null_part(MatrixView /*values*/) const { return {}; }
  /// J w₀: how the outputs change as all trained weights grow in proportion, which is what weight
  /// decay undoes. Default: unknown.
  [[nodiscard]] virtual std::optional<Matrix> along_weights(Points /*which*/, Index /*outputs*/,
                                                            const Execution& /*execution*/) const {
    return {};
  }
  /// What the top eigenvalue of G / n must grow to if the real model is to fit y, if that is known.
  [[nodiscard]] virtual double fitted_top(MatrixView /*y*/, const Execution& /*execution*/) const {
    return 0;
  }
  /// What products are computed in, if `wanted` is asked for, or else if this accuracy is.
  [[nodiscard]] virtual Precision precision_for(std::optional<Precision> /*wanted*/,
                                                double /*accuracy*/) const {
    return Precision::float64;
  }
  /// The bytes that `gram` takes at least, and that `rows` and `cross` take beside their results.
  [[nodiscard]] virtual double working_bytes(Precision /*precision*/) const { return 0; }
  [[nodiscard]] virtual double cross_bytes(Precision /*precision*/, int /*threads*/) const {
    return 0;
  }
};

/// What is known of a model beside its Gram matrix.
struct OperatorOptions {
  double ridge = 0;
  MatrixView initial_outputs{};  ///< Shaped like the target. Default: zero.
  Index test_points = 0;
  CrossProducts cross{};
  MatrixView test_initial_outputs{};  ///< Needed if there are `initial_outputs`.
};

/// The system of your own Gram matrix on so many points. Its size is that number, or a multiple
/// that couples the outputs. It keeps references to the matrix and to the views.
[[nodiscard]] std::unique_ptr<TangentSystem> operator_system(const SymmetricOperator& gram,
                                                             Index points,
                                                             OperatorOptions options = {});

}  // namespace tangentia
