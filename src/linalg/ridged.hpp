#pragma once

#include <memory>
#include <optional>

#include "backend/cpu/vectors.hpp"
#include "tangentia/operator.hpp"

namespace tangentia {

/// Adds a ridge to bare products, and may replace what they say of their rounding.
class Ridged final : public SymmetricOperator {
 public:
  struct Rounding {
    double error;
    bool independent;
  };

  Ridged(std::shared_ptr<const SymmetricOperator> bare, double ridge,
         std::optional<Rounding> rounding = std::nullopt)
      : bare_(std::move(bare)), ridge_(ridge), rounding_(rounding) {}

  [[nodiscard]] Index size() const override { return bare_->size(); }
  [[nodiscard]] ProductCost cost() const override { return bare_->cost(); }
  [[nodiscard]] double rounding_error() const override {
    return rounding_ ? rounding_->error : bare_->rounding_error();
  }
  [[nodiscard]] bool has_independent_errors() const override {
    return rounding_ ? rounding_->independent : bare_->has_independent_errors();
  }

  void apply(MatrixView vectors, View<double> products) const override {
    bare_->apply(vectors, products);
    for (Index i = 0; i < vectors.rows() && ridge_ > 0; ++i)
      add_scaled(products.row(i), ridge_, vectors.row(i));
  }

 private:
  std::shared_ptr<const SymmetricOperator> bare_;
  double ridge_;
  std::optional<Rounding> rounding_;
};

}  // namespace tangentia
