#pragma once

#include "binding.hpp"

namespace tangentia::python {

/// A model that the package's `Adapter` evaluates and differentiates. It gives that a few points at
/// a time, and takes the GIL for each call.
class CalledModel final : public DifferentiableModel {
 public:
  explicit CalledModel(nb::object adapter);

  [[nodiscard]] Index points() const override { return points_; }
  [[nodiscard]] Vector initial_weights() const override;
  [[nodiscard]] Matrix outputs(const Vector& weights, std::span<const Index> rows) const override;
  [[nodiscard]] Matrix push(const Vector& weights, std::span<const Index> rows,
                            const Vector& direction) const override;
  [[nodiscard]] Vector pull(const Vector& weights, std::span<const Index> rows,
                            MatrixView slopes) const override;
  void gradient(const Vector& weights, std::span<const Index> rows,
                const std::function<void(Index, View<double>)>& to_slopes,
                Vector& result) const override;
  [[nodiscard]] std::vector<LazyFactor> factors(std::span<const Index> rows) const override;
  [[nodiscard]] double factor_bytes() const override { return factor_bytes_; }
  [[nodiscard]] Precision precision() const override { return precision_; }

 private:
  /// Calls visit(position, its rows) for each chunk.
  void for_chunks(const Vector& weights, std::span<const Index> rows, const auto& visit) const;
  [[nodiscard]] Matrix collect(const Vector& weights, std::span<const Index> rows,
                               const auto& call) const;

  nb::object adapter_;
  Index points_;
  Index outputs_;
  Index chunk_;
  double factor_bytes_;
  Precision precision_;
};

}  // namespace tangentia::python
