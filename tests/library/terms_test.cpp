#include "tangentia/terms.hpp"

#include <gtest/gtest.h>

#include "support.hpp"

namespace tangentia::test {
namespace {

// These models have no factors, so their Jacobians come from single pulls.
TEST(Terms, BlocksAreTheFiniteKernelsOfTheirPoints) {
  const Network network = pytorch_network({.width = 7});
  const Matrix near = normal_matrix(5, 2, 1);
  const Matrix far{{30, 40}, {-50, 10}};
  const auto first = network_model(network, near, 2);
  const auto second = network_model(network, far, 2);
  const std::vector<Term> terms{{"near", first.get()}, {"far", second.get()}};
  const Balance found = balance(terms, {.steps = 100});
  for (const auto& [term, x] : {std::pair(found.terms[0], near), std::pair(found.terms[1], far)}) {
    const Matrix expected = gram_matrix(network, x, {.kind = KernelKind::finite, .outputs = 2});
    EXPECT_LT(largest_difference(term.block, expected), 1e-13 * largest_entry(expected));
  }
  EXPECT_DOUBLE_EQ(found.balanced.weights[0] * found.terms[0].trace,
                   found.balanced.weights[1] * found.terms[1].trace);
  EXPECT_LT(found.balanced.curves[0].back().residual, found.before.curves[0].back().residual);
}

}  // namespace
}  // namespace tangentia::test
