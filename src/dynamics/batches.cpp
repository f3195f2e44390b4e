#include "dynamics/batches.hpp"

#include "core/numbers.hpp"

namespace tangentia {

double Batches::mean_weight() const {
  return weight(size_) + (weight(last_size()) - weight(size_)) / static_cast<double>(count());
}

double Batches::inverse_size() const {
  if (is_full()) return 0;
  const double usual = 1 / static_cast<double>(size_);
  const double last =
      square(weight(last_size()) / weight(size_)) / static_cast<double>(last_size());
  return usual + std::max(last - usual, 0.0) / static_cast<double>(count());
}

// Half of the limit 2 (1 + momentum) / λ. A mini-batch's own λ exceeds the whole set's by up to its
// largest K(x,x) / batch size (Ma, Bassily and Belkin, 2018), and momentum amplifies that noise
// instead of damping it.
double default_rate(const Curvature& curvature, const Batches& batches, double momentum,
                    double weight_decay) {
  const double whole = 1 / default_pull(curvature.top, curvature.fitted_top, momentum);
  const double noise = curvature.longest * batches.inverse_size() / (1 - momentum);
  return 1 / (batches.weight(batches.size()) * (whole + noise) + weight_decay / (1 + momentum));
}

}  // namespace tangentia
