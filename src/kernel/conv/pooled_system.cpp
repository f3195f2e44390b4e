#include "kernel/conv/pooled_system.hpp"

#include "backend/cpu/dense.hpp"
#include "core/text.hpp"
#include "kernel/conv/conv_system.hpp"
#include "kernel/precomputed/precomputed_system.hpp"

namespace tangentia {
namespace {

// It keeps the matrix that its tiles may be read from.
class KeptGram final : public SymmetricOperator {
 public:
  KeptGram(std::shared_ptr<const Matrix> entries, std::unique_ptr<SymmetricOperator> gram)
      : entries_(std::move(entries)), gram_(std::move(gram)) {}

  [[nodiscard]] Index size() const override { return gram_->size(); }
  void apply(MatrixView vectors, View<double> products) const override {
    gram_->apply(vectors, products);
  }
  [[nodiscard]] double rounding_error() const override { return gram_->rounding_error(); }
  [[nodiscard]] bool has_independent_errors() const override {
    return gram_->has_independent_errors();
  }

 private:
  std::shared_ptr<const Matrix> entries_;
  std::unique_ptr<SymmetricOperator> gram_;
};

class PooledSystem final : public ConvSystem {
 public:
  using ConvSystem::ConvSystem;

  [[nodiscard]] Precision precision_for(std::optional<Precision> /*wanted*/,
                                        double /*accuracy*/) const override {
    return options().precision;
  }

  [[nodiscard]] PlannedGram gram(Precision /*precision*/, SolverMemory solver,
                                 const Execution& execution) const override {
    const auto entries = stored(Points::training, solver.least, execution);
    Execution rest = execution;
    if (rest.memory > 0) rest.memory -= stored_bytes();
    const auto given = precomputed_system(
        {network(), *entries, *entries, {.kind = KernelKind::precomputed, .ridge = ridge()}});
    PlannedGram planned = given->gram(Precision::float64, solver, rest);
    return {std::make_unique<KeptGram>(entries, std::move(planned.matrix)), planned.spare};
  }

  [[nodiscard]] CrossProducts cross(Precision /*precision*/,
                                    const Execution& execution) const override {
    return [entries = stored(Points::test, 0, execution)](MatrixView coefficients) {
      return row_products(coefficients, *entries);
    };
  }

  [[nodiscard]] Matrix entries(const Execution& execution) const override {
    return with_ridge(*stored(Points::training, matrix_bytes(Points::training), execution));
  }

  [[nodiscard]] Matrix rows(Points which, std::span<const Index> points,
                            const Execution& execution) const override {
    return select_rows(*stored(which, 0, execution), points);
  }

 private:
  [[nodiscard]] bool has_test_points() const {
    return x(Points::test).data() != x().data() || count(Points::test) != size();
  }
  [[nodiscard]] double matrix_bytes(Points which) const {
    return 8 * static_cast<double>(count(which)) * static_cast<double>(size());
  }
  [[nodiscard]] double stored_bytes() const {
    return matrix_bytes(Points::training) + (has_test_points() ? matrix_bytes(Points::test) : 0);
  }

  // All that will be needed must fit before the first entry is computed.
  std::shared_ptr<const Matrix> stored(Points which, double beside,
                                       const Execution& execution) const {
    auto& found = stored_[has_test_points() ? std::to_underlying(which) : 0];
    if (found) return found;
    const Index images = size() + (has_test_points() ? count(Points::test) : 0);
    require_memory(stored_bytes() + beside + working_bytes(Precision::float64) +
                       bytes(images - size(), Precision::float64),
                   text("the pooled kernel of ", images, " images, which must be stored whole,"),
                   execution);
    return found = std::make_shared<const Matrix>(
               whole(x(which), x(), options().precision, execution.ranks, execution));
  }

  mutable std::array<std::shared_ptr<const Matrix>, 2> stored_;
};

}  // namespace

std::unique_ptr<TiledSystem> pooled_system(const Binding& binding) {
  return std::make_unique<PooledSystem>(binding);
}

}  // namespace tangentia
