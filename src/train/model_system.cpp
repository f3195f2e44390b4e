#include "backend/cpu/dense.hpp"
#include "backend/cpu/padded.hpp"
#include "core/require.hpp"
#include "kernel/tiled/tiled_system.hpp"
#include "linalg/lanczos.hpp"
#include "linalg/ridged.hpp"
#include "train/model_kernel.hpp"

namespace tangentia {
namespace {

// Of an entry that is summed over a float32 model's layers, relative to √(K(x,x) K(x',x')).
constexpr double kFloat32Entry = 2 * kEpsilon32;

// By the stored matrix if there is one.
Matrix kernel_products(const ModelKernel& kernel, const Matrix* stored, Points which,
                       MatrixView vectors) {
  return stored != nullptr ? row_products(vectors, *stored) : kernel.by_passes(which, vectors);
}

class ModelGram final : public SymmetricOperator {
 public:
  ModelGram(std::shared_ptr<const ModelKernel> kernel, const Matrix* stored, double entry_error)
      : kernel_(std::move(kernel)), stored_(stored), entry_error_(entry_error) {}

  [[nodiscard]] Index size() const override {
    return std::ssize(kernel_->rows(Points::training)) * kernel_->outputs();
  }
  [[nodiscard]] double rounding_error() const override { return entry_error_ * stretch_; }
  [[nodiscard]] bool has_independent_errors() const override { return entry_error_ > kEpsilon32; }

  void apply(MatrixView vectors, View<double> products) const override {
    convert(MatrixView(kernel_products(*kernel_, stored_, Points::training, vectors)), products);
    for (Index i = 0; i < vectors.rows(); ++i) {
      if (const double length = norm(vectors.row(i)); length > 0)
        stretch_ = std::max(stretch_, norm(products.row(i)) / length);
    }
  }

 private:
  std::shared_ptr<const ModelKernel> kernel_;
  const Matrix* stored_;
  double entry_error_;
  mutable double stretch_ = 0;  // The products show the matrix's size, as they come.
};

class ModelSystem final : public TangentSystem {
 public:
  ModelSystem(std::shared_ptr<ModelKernel> kernel, double ridge)
      : kernel_(std::move(kernel)), ridge_(ridge) {}

  [[nodiscard]] Index count(Points which) const override {
    return std::ssize(kernel_->rows(which));
  }
  [[nodiscard]] Index rows_per_point() const override { return kernel_->outputs(); }
  [[nodiscard]] double ridge() const override { return ridge_; }
  [[nodiscard]] double resolution(MatrixView /*entries*/) const override {
    return entry_error(true);
  }

  [[nodiscard]] PlannedGram gram(Precision /*precision*/, SolverMemory solver,
                                 const Execution& execution) const override {
    require_memory(solver.least, "the solver", execution);
    const double budget = memory_budget(execution);
    const double room = budget - std::max(solver.least, std::min(solver.wanted, budget / 2));
    const Matrix* stored = kernel_->stored(Points::training, room, execution);
    const double taken = stored != nullptr ? 8 * static_cast<double>(stored->size()) : 0;
    const double error = entry_error(stored != nullptr);
    std::optional<Ridged::Rounding> rounding;
    if (stored != nullptr)
      rounding = {rounding_of(diagonal(Points::training, execution.threads), error),
                  error > kEpsilon32};
    return {std::make_unique<Ridged>(std::make_shared<ModelGram>(kernel_, stored, error), ridge_,
                                     rounding),
            std::max(budget - taken, solver.least)};
  }

  [[nodiscard]] CrossProducts cross(Precision /*precision*/,
                                    const Execution& execution) const override {
    return [kernel = kernel_, stored = kernel_->stored(Points::test, memory_budget(execution) / 2,
                                                       execution)](MatrixView vectors) {
      return kernel_products(*kernel, stored, Points::test, vectors);
    };
  }

  [[nodiscard]] Matrix entries(const Execution& execution) const override {
    const double bytes = 8 * square(static_cast<double>(size()));
    require_memory(bytes, "the Gram matrix", execution);
    const Matrix* stored =
        kernel_->stored(Points::training, memory_budget(execution) - bytes, execution);
    if (stored == nullptr) return TangentSystem::entries(execution);
    Matrix found = *stored;
    for (Index i = 0; i < size(); ++i) found(i, i) += ridge_;
    return found;
  }

  [[nodiscard]] Matrix rows(Points which, std::span<const Index> points,
                            const Execution& execution) const override {
    std::vector<Index> chosen;
    for (const Index point : points)
      chosen.append_range(rows_between(point * rows_per_point(), (point + 1) * rows_per_point()));
    const double bytes = 8 * static_cast<double>(chosen.size()) * static_cast<double>(size());
    require_memory(bytes, "the kernel", execution);
    if (const Matrix* stored = kernel_->stored(which, memory_budget(execution) - bytes, execution))
      return select_rows(*stored, chosen);
    Matrix found = Matrix::uninitialized(std::ssize(chosen), size());
    for (Index col = 0; col < size(); ++col) {
      Matrix unit(1, size());
      unit(0, col) = 1;
      const Matrix column = kernel_->by_passes(which, unit);
      for (Index i = 0; i < found.rows(); ++i) found(i, col) = column(0, chosen[i]);
    }
    return found;
  }

  [[nodiscard]] Matrix initial_outputs(Points which, Index outputs,
                                       const Execution& /*execution*/) const override {
    require(outputs == rows_per_point(), "the model has ", rows_per_point(),
            " outputs, but the target has ", outputs);
    return kernel_->initial_outputs(which);
  }
  [[nodiscard]] Vector diagonal(Points which, int threads) const override {
    return kernel_->diagonal(which, threads);
  }
  [[nodiscard]] std::optional<Matrix> along_weights(Points which, Index /*outputs*/,
                                                    const Execution& /*execution*/) const override {
    return kernel_->along_weights(which);
  }

  [[nodiscard]] double fitted_top(MatrixView y, const Execution& execution) const override {
    return kernel_->model().fitted_top(y, execution);
  }

 private:
  [[nodiscard]] double entry_error(bool is_stored) const {
    const DifferentiableModel& model = kernel_->model();
    const Precision precision = is_stored ? model.factor_precision() : model.precision();
    return precision == Precision::float32 ? kFloat32Entry : kEntryRounding;
  }

  std::shared_ptr<ModelKernel> kernel_;
  double ridge_;
};

}  // namespace

double initial_top(const DifferentiableModel& model, Index points, const Execution& execution) {
  const auto own = model.system(points);
  const double solver = Lanczos::least_bytes(own->size(), 0);
  const PlannedGram gram = own->gram(Precision::float64, {solver, solver}, execution);
  const double top = top_eigenvalue(*gram.matrix, execution);
  require_learnable(top);
  return top / static_cast<double>(points);
}

std::unique_ptr<TangentSystem> DifferentiableModel::system(Index training_points,
                                                           double ridge) const {
  require_within(training_points, 1, points(), "the number of training points");
  require_non_negative(ridge, "the ridge");
  // A copy of a model must not take the kernel of its original.
  if (!kernel_ || &kernel_->model() != this ||
      std::ssize(kernel_->rows(Points::training)) != training_points)
    kernel_ = std::make_shared<ModelKernel>(*this, training_points);
  return std::make_unique<ModelSystem>(kernel_, ridge);
}

}  // namespace tangentia
