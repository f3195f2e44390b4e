#pragma once

#include <cmath>

#include "linalg/quadrature.hpp"

namespace tangentia {

/// Gauss and Legendre's rule for the mean over [-1, 1].
QuadratureRule legendre_rule(Index nodes);

/// The associated Legendre functions up to a degree, scaled to a mean square of 1 on [-1, 1].
/// Beyond degree 1900 their starting values would underflow where they matter.
class AssociatedLegendre {
 public:
  explicit AssociatedLegendre(Index max_degree);

  /// Calls visit(degree, order, value) for each order from 0 to the degree.
  template <class Visit>
  void visit(double cosine, double sine, const Visit& visit) const {
    const double* coupling = couplings_.data();
    double sectoral = 1;
    for (Index order = 0; order <= max_degree_; ++order) {
      double value = sectoral;
      double below = 0;
      for (Index degree = order; degree <= max_degree_; ++degree, ++coupling) {
        visit(degree, order, value);
        const double next = (cosine * value - below) / *coupling;
        below = *coupling * value;
        value = next;
      }
      sectoral *= sine * std::sqrt(1 + 0.5 / static_cast<double>(order + 1));
    }
  }

 private:
  Index max_degree_;
  Vector couplings_;  ///< Of each degree to the next, order by order.
};

}  // namespace tangentia
