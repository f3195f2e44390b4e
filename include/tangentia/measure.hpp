#pragma once

#include "tangentia/matrix.hpp"

namespace tangentia {

/// Σ weights[i] · f(nodes[i]) stands for an integral of f. The nodes are in no particular order.
struct QuadratureRule {
  Vector nodes;
  Vector weights;
};

/// How the squared norm of a vector r is spread over the eigenvalues of a matrix G. Each rule gives
/// about rᵀ f(G) r. If the even derivatives of f are not negative, as for what gradient descent
/// leaves, the two enclose it, and their gap is the error.
struct SpectralMeasure {
  QuadratureRule gauss;
  QuadratureRule lobatto;
  double rounding = 0;  ///< How far the matrix, and so each node, may lie from the exact one.
};

}  // namespace tangentia
