#include "sphere/legendre.hpp"

#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "sphere/gegenbauer.hpp"

namespace tangentia {

// Newton's method keeps more of the small weights' digits than an eigensolver does.
QuadratureRule legendre_rule(Index nodes) {
  constexpr int kIterations = 6;
  const auto n = static_cast<double>(nodes);
  QuadratureRule rule;
  for (Index i = 0; i < nodes; ++i) {
    double t = std::cos(std::numbers::pi * (static_cast<double>(i) + 0.75) / (n + 0.5));
    double slope = 0;
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      Gegenbauer polynomial(3, t);
      for (Index k = 1; k < nodes; ++k) polynomial.advance();
      const double lower = polynomial.value();
      polynomial.advance();
      slope = n * (lower - t * polynomial.value()) / ((1 - t) * (1 + t));
      t -= polynomial.value() / slope;
    }
    rule.nodes.push_back(t);
    rule.weights.push_back(1 / ((1 - t) * (1 + t) * square(slope)));
  }
  return rule;
}

AssociatedLegendre::AssociatedLegendre(Index max_degree) : max_degree_(max_degree) {
  for (Index order = 0; order <= max_degree; ++order) {
    for (Index next = order + 1; next <= max_degree + 1; ++next) {
      couplings_.push_back(std::sqrt(static_cast<double>(next * next - order * order) /
                                     static_cast<double>(4 * next * next - 1)));
    }
  }
}

}  // namespace tangentia
