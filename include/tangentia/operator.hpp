#pragma once

#include "tangentia/matrix.hpp"

namespace tangentia {

enum class Precision { float32, float64 };

/// The time of a product with k vectors is about pass + k · vector, in the time that a matrix
/// product takes for one operation.
struct ProductCost {
  double pass = 0;
  double vector = 0;
};

/// A symmetric positive semi-definite matrix, known by its products. Solvers see nothing else.
class SymmetricOperator {
 public:
  virtual ~SymmetricOperator() = default;

  [[nodiscard]] virtual Index size() const = 0;

  /// Multiplies each row of `vectors` by the matrix. Both views have `size()` columns.
  virtual void apply(MatrixView vectors, View<double> products) const = 0;

  /// Estimated distance, in the spectral norm, between the matrix that `apply` uses and the exact
  /// one. Solvers add the rounding of their own double-precision arithmetic.
  [[nodiscard]] virtual double rounding_error() const { return 0; }

  /// Whether that distance comes from independent errors in the entries. Far less of it then
  /// reaches any given vector.
  [[nodiscard]] virtual bool has_independent_errors() const { return false; }

  /// If products are slow, solvers spend more vectors to need fewer of them.
  [[nodiscard]] virtual ProductCost cost() const { return {}; }
};

}  // namespace tangentia
