#pragma once

#include "tangentia/operator.hpp"

namespace tangentia {

/// A matrix that adds each of its products to a count. It keeps references to both.
class Counted final : public SymmetricOperator {
 public:
  Counted(const SymmetricOperator& matrix, Index& count) : matrix_(matrix), count_(count) {}

  [[nodiscard]] Index size() const override { return matrix_.size(); }
  void apply(MatrixView vectors, View<double> products) const override {
    matrix_.apply(vectors, products);
    ++count_;
  }
  [[nodiscard]] double rounding_error() const override { return matrix_.rounding_error(); }
  [[nodiscard]] bool has_independent_errors() const override {
    return matrix_.has_independent_errors();
  }
  [[nodiscard]] ProductCost cost() const override { return matrix_.cost(); }

 private:
  const SymmetricOperator& matrix_;
  Index& count_;
};

}  // namespace tangentia
