#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <vector>

#include "tangentia/kernel.hpp"
#include "tangentia/synthetic.hpp"

namespace tangentia::test {

Matrix normal_matrix(Index rows, Index cols, int seed);
Matrix line_grid(Index points, double first, double last);
/// One column, with `function` of each point's angle.
Matrix of_angle(const Matrix& x, const std::function<double(double)>& function);

double largest_difference(MatrixView a, MatrixView b);
double largest_entry(MatrixView matrix);

/// The recursion as the textbooks state it, entry by entry, in extended precision.
Matrix plain_kernel(const Network& network, MatrixView x, MatrixView other,
                    KernelKind kind = KernelKind::ntk);

/// Every preset, with and without biases, skip connections and frozen layers.
std::vector<Network> assorted_networks(Index width = 64);

inline auto RefusesWith(const std::string& words) {
  return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(words));
}

}  // namespace tangentia::test
