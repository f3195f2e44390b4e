#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <vector>

#include "tangentia/forecast.hpp"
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

/// Without following the real network.
inline Forecast kernel_forecast(const Network& network, MatrixView x, MatrixView y,
                                ForecastOptions options = {}, const Execution& execution = {}) {
  options.trust = false;
  return forecast(network, x, y, options, execution);
}

/// Every preset, with and without biases, skip connections and frozen layers.
std::vector<Network> assorted_networks(Index width = 64);

inline auto RefusesWith(const std::string& words) {
  return testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr(words));
}

}  // namespace tangentia::test
