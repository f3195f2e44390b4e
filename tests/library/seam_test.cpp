#include <numeric>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "support.hpp"
#include "tangentia/differentiable.hpp"
#include "tangentia/forecast.hpp"

namespace tangentia::test {
namespace {

// Hides a network's own fast steps.
class OpaqueModel final : public DifferentiableModel {
 public:
  explicit OpaqueModel(const DifferentiableModel& inner) : inner_(inner) {}
  [[nodiscard]] Index points() const override { return inner_.points(); }
  [[nodiscard]] Vector initial_weights() const override { return inner_.initial_weights(); }
  [[nodiscard]] Matrix outputs(const Vector& weights, std::span<const Index> rows) const override {
    return inner_.outputs(weights, rows);
  }
  [[nodiscard]] Matrix push(const Vector& weights, std::span<const Index> rows,
                            const Vector& direction) const override {
    return inner_.push(weights, rows, direction);
  }
  [[nodiscard]] Vector pull(const Vector& weights, std::span<const Index> rows,
                            MatrixView slopes) const override {
    return inner_.pull(weights, rows, slopes);
  }

 private:
  const DifferentiableModel& inner_;
};

TEST(DifferentiableModel, ProductsAgreeWithFiniteDifferences) {
  const Matrix x = normal_matrix(6, 3, 1);
  const std::vector<Index> rows{4, 0, 3};
  const Matrix slopes = normal_matrix(3, 2, 2);
  for (const Network& network : assorted_networks(8)) {
    const auto model = network_model(network, x, 2);
    Vector weights = model->initial_weights();
    const Matrix drawn = normal_matrix(2, std::ssize(weights), 3);
    add_scaled(weights, 0.1, drawn.row(0));
    const Vector direction(drawn.row(1).begin(), drawn.row(1).end());
    const auto moved = [&](double step) {
      Vector other = weights;
      add_scaled(other, step, direction);
      return model->outputs(other, rows);
    };
    Matrix expected = moved(1e-7);
    add_scaled(expected.values(), -1, moved(-1e-7).values());
    scale(expected.values(), 1 / 2e-7);
    const double size = largest_entry(expected);
    EXPECT_LT(largest_difference(model->push(weights, rows, direction), expected), 1e-6 * size);
    EXPECT_NEAR(dot(model->pull(weights, rows, slopes), direction),
                dot(slopes.values(), expected.values()), 1e-5 * size);
  }
}

TEST(DifferentiableModel, AnyModelTrainsAsANetworkDoes) {
  const Matrix x = normal_matrix(20, 3, 1);
  const Matrix y = normal_matrix(20, 2, 2);
  const Network network = ntk_network({.width = 16});
  const auto model = network_model(network, x, 2);
  TrainOptions options{
      .learning_rate = 0.05, .steps = 30, .tolerance = 0, .precision = Precision::float64};
  for (const auto& [optimizer, batch] : {std::pair(Optimizer::gd, 0), {Optimizer::adam, 7}}) {
    options.optimizer = optimizer;
    options.momentum = optimizer == Optimizer::gd ? 0.5 : 0;
    options.batch_size = batch;
    options.weight_decay = 0.01;
    options.schedule = Schedule::cosine;
    EXPECT_NEAR(train(OpaqueModel(*model), y, options).last.value().fit.residual,
                train(network, x, y, options).last.value().fit.residual, 1e-9);
  }
}

TEST(FiniteKernel, MultipliesManyOutputsByPassesAsItsMatrixDoes) {
  const Matrix x = normal_matrix(301, 3, 1);
  const Matrix vectors = normal_matrix(2, 301 * 3, 2);
  const KernelOptions options{.kind = KernelKind::finite, .ridge = 0.1, .outputs = 3};
  for (const Network& network : assorted_networks(10)) {
    const auto gram = gram_operator(network, x, options);
    EXPECT_EQ(gram->cost().pass, 0);
    Matrix products(2, vectors.cols());
    gram->apply(vectors, products.view());
    const Matrix expected = row_products(vectors, gram_matrix(network, x, options));
    EXPECT_LT(largest_difference(products, expected), 1e-13 * largest_entry(expected));
  }
}

TEST(SpectralMeasure, HasTheMomentsOfTheGramMatrix) {
  const Matrix x = normal_matrix(80, 4, 1);
  const Matrix y = normal_matrix(80, 1, 2);
  const Matrix gram = plain_kernel(ntk_network(), x, x);
  double form = 0;
  for (Index i = 0; i < y.rows(); ++i) form += y(i, 0) * dot(gram.row(i), y.values());
  const SpectralMeasure measure =
      forecast(ntk_network(), x, y, {.precision = Precision::float64, .trust = false}).measure;
  for (const QuadratureRule& rule : {measure.gauss, measure.lobatto}) {
    EXPECT_NEAR(std::reduce(rule.weights.begin(), rule.weights.end()), 1, 1e-10);
    EXPECT_NEAR(dot(rule.weights, rule.nodes), form / (norm(y) * norm(y)), 1e-8);
  }
}

}  // namespace
}  // namespace tangentia::test
