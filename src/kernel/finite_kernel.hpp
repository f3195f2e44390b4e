#pragma once

#include "model/model.hpp"

namespace tangentia {

/// The tangent Gram matrix of a finite network: nC × nC, with the outputs of one point adjacent.
/// It is the sum over layers of (δδᵀ) ∘ (hhᵀ), so no Jacobian is formed.
Matrix finite_gram(const Model<double>& model, MatrixView x);

}  // namespace tangentia
