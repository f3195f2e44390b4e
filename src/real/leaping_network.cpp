#include "real/leaping_network.hpp"

#include "backend/cpu/parallel.hpp"
#include "backend/simd/product.hpp"
#include "dynamics/decay.hpp"
#include "tangentia/model.hpp"

namespace tangentia {

QuadratureRule measure_of(const DenseEigenpairs& pairs, std::span<const double> vector) {
  QuadratureRule rule{pairs.values};
  for (Index j = 0; j < pairs.vectors.rows(); ++j)
    rule.weights.push_back(square(dot(pairs.vectors.row(j), vector)));
  return rule;
}

LeapingNetwork::LeapingNetwork(const Network& network, MatrixView x, Vector residual, int threads)
    : model_(network, initial_weights(network, x.cols(), 1)),
      x_(x),
      threads_(threads),
      passes_(FinitePoints<double>::passes_for(model_, x.rows(), threads)),
      residual_(std::move(residual)) {
  linearize();
  target_ = residual_;
  add_scaled(target_, 1, points_.value().outputs());
}

void LeapingNetwork::linearize() {
  const FinitePoints<double>& points = points_.emplace(model_, x_, false, threads_, *passes_);
  Padded<double> gram(x_.rows(), x_.rows());
  const Index band = round_up(ceil_div(x_.rows(), 4), simd::kProductRows);
  // The upper triangle is all that the eigensolver reads, and it is the transpose of the lower.
  parallel_for(ceil_div(x_.rows(), band), threads_, [&](Index task, int /*worker*/) {
    const Index end = x_.rows() - task * band;
    const Index first = std::max<Index>(end - band, 0);
    points.compute(first, points, 0, gram.view().block(first, 0, end - first, end));
  });
  kernel_ = dense_eigenpairs(transposed(gram.view()), x_.rows(), 1);
}

std::pair<double, double> LeapingNetwork::leap(double rate, Index steps) {
  const auto left = [&] { return Decay(measure_of(kernel_, residual_), {rate}).at(steps); };
  const double before = left();
  Vector coefficients(x_.rows());
  for (Index j = 0; j < x_.rows(); ++j) {
    const auto vector = kernel_.vectors.row(j);
    add_scaled(coefficients,
               Dynamics{rate}.response(kernel_.values[j], steps) * dot(vector, residual_), vector);
  }
  points_.value().add_gradients(coefficients, model_, threads_);
  passes_->refresh(threads_);
  linearize();
  const double after = left();
  residual_ = target_;
  add_scaled(residual_, -1, points_.value().outputs());
  return {before, after};
}

}  // namespace tangentia
