#include "analysis/outputs.hpp"

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"

namespace tangentia {

Matrix starting_residual(const TangentSystem& system, MatrixView y, const Execution& execution) {
  require_labels(y, system.count(Points::training));
  require(system.rows_per_point() == 1 || system.rows_per_point() == y.cols(),
          "the Gram matrix has ", system.size(), " rows, for ", system.rows_per_point(),
          " outputs, but the target is ", y.rows(), " x ", y.cols());
  Matrix residual(y);
  add_scaled(residual.values(), -1,
             system.initial_outputs(Points::training, y.cols(), execution).values());
  return residual;
}

Matrix relative_residual(const TangentSystem& system, MatrixView y, MatrixView given,
                         const Execution& execution) {
  require_target(y, system.count(Points::training));
  Matrix residual = given.data() == nullptr ? starting_residual(system, y, execution) : Matrix(y);
  if (given.data() != nullptr) {
    require_data(given, "the initial output");
    require(given.rows() == y.rows() && given.cols() == y.cols(),
            "the initial output must have the shape of the target");
    for (Index i = 0; i < y.rows(); ++i) add_scaled(residual.row(i), -1, given.row(i));
  }
  const double length = norm(y);
  for (double& value : residual.values()) value /= length;
  require(norm(residual) < 1e100, "the initial output is over 1e100 times the target; scale them");
  return residual;
}

}  // namespace tangentia
