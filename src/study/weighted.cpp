#include "study/weighted.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/outputs.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"

namespace tangentia {

Weighted weighted_problem(const Network& network, MatrixView x, MatrixView y,
                          std::span<const double> weights, KernelOptions kernel,
                          const Execution& execution) {
  kernel.outputs = y.cols();
  const double ridge = std::exchange(kernel.ridge, 0);
  const auto system = network_system(network, x, kernel);
  Weighted problem{system->entries(execution)};
  auto& [gram, residual, roots] = problem;
  const Matrix start = starting_residual(*system, y, execution);
  residual = Matrix(MatrixView(start.data(), gram.rows(), start.size() / gram.rows()));
  for (Index i = 0; i < gram.rows(); ++i)
    roots.push_back(std::sqrt(weights[i * x.rows() / gram.rows()]));
  weigh_columns(gram.view(), roots);
  for (Index i = 0; i < gram.rows(); ++i) {
    scale(gram.row(i), roots[i]);
    scale(residual.row(i), roots[i]);
    gram(i, i) += ridge;
  }
  return problem;
}

void check_weights(std::span<const double> weights, Index points) {
  if (weights.empty()) return;
  require(std::ssize(weights) == points, "there are ", weights.size(), " weights for ", points,
          " points");
  for (const double weight : weights) require_non_negative(weight, "a point's weight");
  require(std::ranges::max(weights) > 0, "the weights are all zero");
}

}  // namespace tangentia
