#include "tangentia/system.hpp"

#include "backend/cpu/dense.hpp"
#include "core/ranks.hpp"
#include "core/require.hpp"
#include "linalg/ridged.hpp"
#include "tangentia/columns.hpp"

namespace tangentia {
namespace {

Matrix products_of(const SymmetricOperator& matrix, MatrixView vectors) {
  Matrix products = Matrix::uninitialized(vectors.rows(), vectors.cols());
  matrix.apply(vectors, products.view());
  return products;
}

class OperatorSystem final : public TangentSystem {
 public:
  OperatorSystem(const SymmetricOperator& gram, Index points, OperatorOptions options)
      : gram_(gram), points_(points), options_(std::move(options)) {}

  [[nodiscard]] Index count(Points which) const override {
    return which == Points::test && options_.cross ? options_.test_points : points_;
  }
  [[nodiscard]] Index rows_per_point() const override { return gram_.size() / points_; }
  [[nodiscard]] double ridge() const override { return options_.ridge; }

  [[nodiscard]] PlannedGram gram(Precision /*precision*/, SolverMemory solver,
                                 const Execution& execution) const override {
    require_memory(solver.least, "the solver", execution);
    const std::shared_ptr<const SymmetricOperator> borrowed(std::shared_ptr<void>(), &gram_);
    return {std::make_unique<Ridged>(borrowed, options_.ridge),
            least_over(execution.ranks, memory_budget(execution))};
  }

  [[nodiscard]] CrossProducts cross(Precision /*precision*/,
                                    const Execution& /*execution*/) const override {
    return [this](MatrixView coefficients) {
      Matrix values =
          options_.cross ? options_.cross(coefficients) : products_of(gram_, coefficients);
      const Index wanted = count(Points::test) * rows_per_point();
      require(values.rows() == coefficients.rows() && values.cols() == wanted,
              "a cross product has ", values.cols(), " values, not ", wanted);
      require_data(values, "a cross product");
      return values;
    };
  }

  [[nodiscard]] Matrix initial_outputs(Points which, Index outputs,
                                       const Execution& /*execution*/) const override {
    const bool test = which == Points::test && options_.cross;
    const MatrixView given = test ? options_.test_initial_outputs : options_.initial_outputs;
    if (given.rows() == 0 && options_.initial_outputs.rows() == 0) return {count(which), outputs};
    require(given.rows() > 0, "initial_outputs need test_initial_outputs beside them");
    require(given.rows() == count(which) && given.cols() == outputs, "the initial output",
            test ? " at the test points" : "", " must have the shape of the target");
    require_data(given, "the initial output");
    return Matrix(given);
  }

 private:
  const SymmetricOperator& gram_;
  Index points_;
  OperatorOptions options_;
};

}  // namespace

Matrix TangentSystem::entries(const Execution& execution) const {
  Matrix found = entries_of(*gram(Precision::float64, {}, execution).matrix);
  require_gram_matrix(found);
  return found;
}

double TangentSystem::resolution(MatrixView entries) const {
  return std::max(kEntryRounding, resolution_of(entries));
}

Matrix TangentSystem::rows(Points which, std::span<const Index> points,
                           const Execution& execution) const {
  require(which == Points::training, "this kernel has no entries at its test points");
  const Index repeats = rows_per_point();
  Matrix units(std::ssize(points) * repeats, size());
  for (Index i = 0; i < units.rows(); ++i)
    units(i, points[i / repeats] * repeats + i % repeats) = 1;
  Matrix found = products_of(*gram(Precision::float64, {}, execution).matrix, units);
  add_scaled(found.values(), -ridge(), units.values());
  return found;
}

std::unique_ptr<TangentSystem> operator_system(const SymmetricOperator& gram, Index points,
                                               OperatorOptions options) {
  require(points > 0 && gram.size() > 0 && gram.size() % points == 0, "the Gram matrix has ",
          gram.size(), " rows but there are ", points, " points");
  require_non_negative(options.ridge, "the ridge");
  require(!options.cross || options.test_points > 0,
          "cross products need the number of test points");
  return std::make_unique<OperatorSystem>(gram, points, std::move(options));
}

}  // namespace tangentia
