#include "tangentia/leave_one_out.hpp"

#include <cmath>

#include "base/random.hpp"
#include "base/require.hpp"
#include "base/vectors.hpp"
#include "forecast/outputs.hpp"
#include "spectral/dense.hpp"
#include "tangentia/learning.hpp"

namespace tangentia {
namespace {

// Directions below this share of the top eigenvalue are not resolved well enough to be fitted.
constexpr Index kLargestRatio = 10'000'000'000;

class Smoother {
 public:
  Smoother(DenseEigenpairs pairs, const Matrix& targets)
      : pairs_(std::move(pairs)),
        squares_(pairs_.vectors),
        components_(row_products(targets, pairs_.vectors)) {
    for (double& value : squares_.values()) value *= value;
  }

  [[nodiscard]] double top() const { return pairs_.values[0]; }
  [[nodiscard]] double slowest() const { return pairs_.values.back(); }

  /// `kept` gives the share of a direction that the fit leaves in the residual.
  [[nodiscard]] double left_out(const std::function<double(double)>& kept) const {
    Matrix shares(1, squares_.rows());
    for (Index j = 0; j < shares.cols(); ++j) shares(0, j) = kept(std::max(pairs_.values[j], 0.0));
    Matrix residuals = components_;
    for (Index i = 0; i < residuals.size(); ++i)
      residuals.data()[i] *= shares(0, i % shares.cols());
    residuals = product(residuals, pairs_.vectors);
    const Matrix diagonal = product(shares, squares_);
    for (Index i = 0; i < residuals.size(); ++i)
      residuals.data()[i] /= diagonal(0, i % shares.cols());
    return norm(residuals);
  }

 private:
  DenseEigenpairs pairs_;
  Matrix squares_;
  Matrix components_;
};

}  // namespace

Regularization choose_regularization(const Network& network, MatrixView x, MatrixView y,
                                     const KernelOptions& options, Index most_points,
                                     const Execution& execution) {
  require_data(x, "the input");
  require_data(y, "the target");
  require(y.rows() == x.rows(), "the target has ", y.rows(), " rows but there are ", x.rows(),
          " points");
  require_within(most_points, 1, 32'000, "the number of points for leave-one-out");
  const KernelOptions kernel = for_outputs(options, y.cols());
  const Index repeats = kernel.kind == KernelKind::finite ? y.cols() : 1;
  const Index count =
      kernel.kind == KernelKind::precomputed ? x.rows() : std::max<Index>(most_points / repeats, 1);
  const Matrix points = sample_rows(x, count);
  Matrix residual = sample_rows(y, count);
  const double size = norm(residual);
  add_scaled(residual.values(), -1,
             initial_outputs(network, points, y.cols(), kernel, execution).values());
  const Smoother smoother(dense_eigenpairs(gram_matrix(network, points, kernel, execution),
                                           points.rows() * repeats, execution.threads),
                          as_vectors(residual, repeats > 1));
  require_learnable(smoother.top());

  Regularization best{smoother.top(), HUGE_VAL, 1, HUGE_VAL};
  for (const Index ratio : log_spaced_steps(kLargestRatio)) {
    if (ratio == 0) continue;
    const auto steps = static_cast<double>(ratio);
    const double ridge = smoother.top() / steps;
    const double shrunk =
        smoother.left_out([&](double value) { return ridge / (value + ridge); }) / size;
    if (shrunk < best.ridge_residual)
      std::tie(best.ridge, best.ridge_residual) = std::pair(ridge, shrunk);
    const double stopped = smoother.left_out([&](double value) {
      return std::exp(steps * std::log1p(-value / smoother.top()));
    }) / size;
    // Once only the slowest direction is left, the ratio says nothing.
    const bool is_meaningful = smoother.slowest() * steps < 3 * smoother.top();
    if (is_meaningful && stopped < best.steps_residual)
      std::tie(best.steps, best.steps_residual) = std::pair(ratio, stopped);
  }
  best.steps = best.steps * x.rows() / points.rows();
  return best;
}

}  // namespace tangentia
