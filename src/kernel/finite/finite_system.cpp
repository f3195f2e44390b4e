#include "kernel/finite/finite_system.hpp"

#include <mutex>

#include "linalg/ridged.hpp"
#include "model/jacobian.hpp"

namespace tangentia {
namespace {

// About the products that a forecast takes, over which a stored matrix spreads its own cost.
constexpr double kUsualProducts = 200;

// J Jᵀ by a backward and a forward pass, whose cost grows with the points and not with the square
// of the points times the outputs.
class JacobianGram final : public SymmetricOperator {
 public:
  JacobianGram(Model<double> model, MatrixView x, int threads)
      : model_(std::move(model)), points_(x.rows()), jacobian_(model_, x, threads) {}

  [[nodiscard]] Index size() const override { return points_ * model_.layers.back().outputs; }

  void apply(MatrixView vectors, View<double> products) const override {
    const std::scoped_lock lock(mutex_);
    const Index outputs = model_.layers.back().outputs;
    for (Index i = 0; i < vectors.rows(); ++i) {
      jacobian_.pull({&vectors(i, 0), points_, outputs});
      for (Index l = 0; l <= model_.depth(); ++l) {
        auto& [weights, bias] = jacobian_.direction()[l];
        for (Index row = 0; row < weights.rows(); ++row)
          scale(weights.view().row(row), model_.layers[l].weights.gain());
        scale(bias.view().row(0), model_.layers[l].bias.gain());
      }
      jacobian_.push({&products(i, 0), points_, outputs});
    }
  }

 private:
  Model<double> model_;
  Index points_;
  mutable Jacobian jacobian_;
  mutable std::mutex mutex_;
};

}  // namespace

bool FiniteSystem::is_faster_by_passes() const {
  const double entries = square(static_cast<double>(size())) / 2;
  const double stored = entries * (8 * kByteCost + 2 * entry_cost() / kUsualProducts);
  return !options().normalize && 2 * Jacobian::operations(model_.layers, x().rows()) < stored;
}

Precision FiniteSystem::precision_for(std::optional<Precision> wanted, double accuracy) const {
  return !wanted && is_faster_by_passes() ? Precision::float64
                                          : LimitSystem::precision_for(wanted, accuracy);
}

PlannedGram FiniteSystem::gram(Precision precision, SolverMemory solver,
                               const Execution& execution) const {
  const double bytes = Jacobian::bytes(model_.layers, x().rows());
  // Ranks can share tiles, but not passes.
  if (precision == Precision::float32 || !is_faster_by_passes() || execution.ranks != nullptr ||
      bytes + solver.least > memory_budget(execution))
    return LimitSystem::gram(precision, solver, execution);
  const double room = room_beside(bytes, solver, execution);
  const double rounding =
      rounding_of(diagonal(Points::training, execution.threads), kEntryRounding);
  Matrix storage;
  auto bare = std::make_unique<JacobianGram>(model_, encoded(x(), storage), execution.threads);
  return {std::make_unique<Ridged>(std::move(bare), ridge(), Ridged::Rounding{rounding, false}),
          room};
}

}  // namespace tangentia
