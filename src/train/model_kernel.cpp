#include "train/model_kernel.hpp"

#include <ranges>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/require.hpp"
#include "linalg/factor_products.hpp"

namespace tangentia {
namespace {

// The factors are checked on this many points, and must give the lengths of so many gradients to
// this share. One alone can agree by chance.
constexpr int kChecks = 4;
constexpr Index kCheckedPoints = 4;
constexpr double kFactorAgreement = 1e-3;
constexpr Index kDiagonalPoints = 16;
// Larger blocks would gain little, and show no progress.
constexpr Index kMostBlockRows = 4096;

}  // namespace

std::vector<Index> rows_between(Index first, Index end) {
  return std::ranges::to<std::vector>(std::views::iota(first, end));
}

ModelKernel::ModelKernel(const DifferentiableModel& model, Index training_points)
    : model_(model),
      weights_(model.initial_weights()),
      rows_{rows_between(0, training_points),
            rows_between(training_points < model.points() ? training_points : 0, model.points())},
      outputs_(model.outputs(weights_, std::span(rows_[0]).first(1)).cols()) {}

const Matrix& ModelKernel::initial_outputs(Points which) {
  Matrix& found = initial_outputs_[has_test_points() ? std::to_underlying(which) : 0];
  if (found.size() == 0) found = model_.outputs(weights_, rows(which));
  require_data(found, "the model's output");
  return found;
}

Matrix ModelKernel::along_weights(Points which) const {
  return model_.push(weights_, rows(which), weights_);
}

Matrix ModelKernel::by_passes(Points which, MatrixView vectors) const {
  Matrix products = Matrix::uninitialized(vectors.rows(), std::ssize(rows(which)) * outputs_);
  for (Index i = 0; i < vectors.rows(); ++i) {
    const Vector direction =
        model_.pull(weights_, rows_[0], {&vectors(i, 0), std::ssize(rows_[0]), outputs_});
    const Matrix changes = model_.push(weights_, rows(which), direction);
    require(changes.size() == products.cols(), "the model's outputs change their shape");
    std::ranges::copy(changes.values(), products.row(i).begin());
  }
  require_data(products, "the model's gradient");
  return products;
}

// A model can use its layers in ways that its factors miss, and only its own gradient shows that.
bool ModelKernel::has_factors(int threads) {
  if (has_factors_) return *has_factors_;
  const std::vector<Index> sample =
      Random(0, Stream::solver).subset(model_.points(), std::min(kCheckedPoints, model_.points()));
  const Matrix gram = between(sample, sample, HUGE_VAL, {threads});
  bool agrees = gram.size() > 0;
  Matrix slopes(std::ssize(sample), outputs_);
  Random random(0, Stream::solver);
  for (int check = 0; check < kChecks && agrees; ++check) {
    random.fill_normal(slopes.values());
    double form = 0;
    for (Index i = 0; i < gram.rows(); ++i)
      form += slopes.data()[i] * dot(gram.row(i), slopes.values());
    const double expected = square(norm(model_.pull(weights_, sample, slopes)));
    agrees = std::abs(form - expected) <= kFactorAgreement * expected;
  }
  return has_factors_.emplace(agrees);
}

// Empty if the model has no factors. Two blocks of points are held at once.
Matrix ModelKernel::between(std::span<const Index> left, std::span<const Index> right, double room,
                            const Execution& execution) const {
  const bool is_symmetric = std::ranges::equal(left, right);
  const auto bytes = [&](Index points) {
    return (is_symmetric && points >= std::ssize(left) ? 1 : 2) * static_cast<double>(points) *
               model_.factor_bytes() +
           factor_product_bytes(points * outputs_, points * outputs_);
  };
  const Index longer = std::max(std::ssize(left), std::ssize(right));
  Index blocks = ceil_div(longer * outputs_, kMostBlockRows);
  while (blocks < longer && bytes(ceil_div(longer, blocks)) > room) blocks += 1 + blocks / 8;
  const Index side = ceil_div(longer, blocks);

  Matrix gram(std::ssize(left) * outputs_, std::ssize(right) * outputs_);
  const double whole =
      static_cast<double>(left.size() * right.size() + (is_symmetric ? side * left.size() : 0)) /
      (is_symmetric ? 2 : 1);
  double done = 0;
  for (Index row = 0; row < std::ssize(left); row += side) {
    const auto own_points = left.subspan(row, std::min(side, std::ssize(left) - row));
    const std::vector<LazyFactor> own = model_.factors(own_points);
    if (own.empty()) return {};
    for (Index col = is_symmetric ? row : 0; col < std::ssize(right); col += side) {
      const auto points = right.subspan(col, std::min(side, std::ssize(right) - col));
      const bool is_own = is_symmetric && col == row;
      const std::vector<LazyFactor> others =
          is_own ? std::vector<LazyFactor>() : model_.factors(points);
      require(is_own || others.size() == own.size(), "the model's layers depend on its points");
      for (std::size_t k = 0; k < own.size(); ++k) {
        if (!keep_going(execution, "Gram matrix", done / whole)) throw Cancelled();
        add_factor_products(
            own[k], (is_own ? own : others)[k], outputs_,
            gram.view().block(row * outputs_, col * outputs_, std::ssize(own_points) * outputs_,
                              std::ssize(points) * outputs_),
            execution.threads);
        done += static_cast<double>(own_points.size() * points.size()) /
                static_cast<double>(own.size());
      }
    }
  }
  for (Index i = 0; is_symmetric && i < gram.rows(); ++i) {
    for (Index j = 0; j < i; ++j) gram(i, j) = gram(j, i);
  }
  require_data(gram, "the model's Gram matrix");
  return gram;
}

const Matrix* ModelKernel::stored(Points which, double room, const Execution& execution) {
  Matrix& found = stored_[has_test_points() ? std::to_underlying(which) : 0];
  if (found.size() > 0) return &found;
  const double spare = room - 8 * static_cast<double>(rows(which).size() * rows_[0].size()) *
                                  square(static_cast<double>(outputs_));
  if (spare < 2 * model_.factor_bytes() + factor_product_bytes(outputs_, outputs_) ||
      !has_factors(execution.threads))
    return nullptr;
  found = between(rows(which), rows_[0], spare, execution);
  return &found;
}

Vector ModelKernel::diagonal(Points which, int threads) {
  Vector values;
  const auto append = [&](const Matrix& gram) {
    for (Index i = 0; i < gram.rows(); ++i) values.push_back(gram(i, i));
  };
  if (stored_[0].size() > 0 && rows(which) == rows_[0]) {
    append(stored_[0]);
  } else if (has_factors(threads)) {
    for (const auto block : std::span(rows(which)) | std::views::chunk(kDiagonalPoints))
      append(between(block, block, available_memory(), {threads}));
  }
  return values;
}

}  // namespace tangentia
