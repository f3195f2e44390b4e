#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tangentia/matrix.hpp"

// Formulas that users type. All know the constants pi and e and muparser's functions.

namespace tangentia::io {

double evaluate_constant(const std::string& formula);

/// A formula in the cosine t and the angle theta.
std::function<double(double)> function_of_cosine(const std::string& formula);

/// Evaluates a formula on each row of `x`, a unit vector. It may use x1 to xD, zonal(degree) about
/// the first axis, theta (the angle from that axis; on the circle in (-pi, pi]), and `k` if that is
/// given. Formulas separated by commas give several columns.
Matrix evaluate_on_sphere(const std::string& formula, MatrixView x,
                          std::optional<Index> k = std::nullopt);

}  // namespace tangentia::io
