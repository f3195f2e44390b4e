#pragma once

#include "tangentia/network.hpp"

namespace tangentia {

/// About the least top eigenvalue of G / n that a network of plain layers can have once it fits y.
/// A deep one starts far below that, and its initial kernel then allows a rate that it cannot
/// survive. It is 0 for layers that are scaled by their width, whose kernel need not grow.
double fitted_top_eigenvalue(const Network& network, MatrixView x, MatrixView y);

}  // namespace tangentia
