#include "linalg/lanczos.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/require.hpp"

namespace tangentia {
namespace {

// On the residual; the error of a well separated value is about its square.
constexpr double kTopTolerance = 1e-7;
// The run for the top eigenvalue starts again from its best vector after so many products.
constexpr Index kTopRows = 64;
// Blocks pay once a product takes about 8 ms. Below that, the scalar rules' proof comes free.
constexpr double kSlowProduct = 1.5e9;
// With the run for the top eigenvalue, a multiple of the vectors that a tile takes at once.
constexpr Index kMostWidth = 47;
constexpr Index kLeastBlocks = 24;
// The rules of a block take a dense eigendecomposition, of about this cost for each cubed row.
constexpr Index kMostBlockRows = 6000;
constexpr double kRulesCost = 100;
// Copies of a block beside the basis: its product, and the operator's own two.
constexpr double kCopies = 5;

KrylovSpace random_space(Index size) {
  Matrix random = Matrix::uninitialized(1, size);
  Random(0, Stream::solver).fill_normal(random.values());
  return {random, 0, kTopRows};
}

double vector_bytes(Index size) { return 8 * static_cast<double>(size); }

void append(QuadratureRule& whole, const QuadratureRule& part) {
  whole.nodes.append_range(part.nodes);
  whole.weights.append_range(part.weights);
}

}  // namespace

double Lanczos::least_bytes(Index size, Index starts) {
  return vector_bytes(size) * (kTopRows + kCopies + (kLeastBlocks + kCopies) * starts);
}

double Lanczos::typical_bytes(Index size, Index starts) {
  return least_bytes(size, starts) + vector_bytes(size) * std::max<Index>(1000, 100 * starts);
}

Lanczos::Lanczos(const SymmetricOperator& matrix, MatrixView starts, double memory, int threads,
                 Index together)
    : matrix_(matrix),
      threads_(threads),
      starts_(starts.rows()),
      random_(random_space(matrix.size())) {
  const auto [pass, per_vector] = matrix.cost();
  in_blocks_ = pass + per_vector * static_cast<double>(starts_) >= kSlowProduct;
  if (starts_ == 0) return;
  const double room = memory / vector_bytes(matrix.size()) - kTopRows - kCopies;
  const Index sets = starts_ / together;
  const Index count = in_blocks_ ? ceil_div(sets, kMostWidth / together) : sets;
  // The products needed fall about as the root of the width, so the vectors should cost as much as
  // the pass.
  const auto useful = static_cast<Index>(std::min(
      {pass / std::max(per_vector, 1.0), room / (kLeastBlocks + kCopies), double{kMostWidth}}));
  for (Index run = 0; run < count; ++run) {
    const Index first = run * sets / count * together;
    const Index rows = (run + 1) * sets / count * together - first;
    const Index spare = in_blocks_ ? std::max<Index>((useful + 1) / 3 * 3 - 1 - starts_, 0) : 0;
    double capacity =
        room / static_cast<double>(count) - kCopies * static_cast<double>(rows + spare);
    if (rows + spare > 1) {
      // Beside m rows, the eigendecomposition takes five matrices of m × m.
      const auto size = static_cast<double>(matrix.size());
      capacity = std::min<double>(
          size / 10 * (std::sqrt(1 + 20 * std::max(capacity, 0.0) / size) - 1), kMostBlockRows);
    }
    KrylovSpace space(starts.slice(first, rows), spare,
                      std::max(static_cast<Index>(capacity), 2 * (rows + spare)));
    if (!space.finished()) runs_.push_back({first, std::move(space)});
  }
}

bool Lanczos::finished() const {
  return top_converged_ &&
         std::ranges::all_of(runs_, [](const Run& run) { return run.space.finished(); });
}

bool Lanczos::is_full() const {
  return std::ranges::any_of(runs_, [](const Run& run) { return run.space.is_full(); });
}

Index Lanczos::products_between_rules() const {
  if (!in_blocks_) return 4 + products_ / 16;
  double rules = 0;
  for (const Run& run : runs_) rules += kRulesCost * std::pow(run.space.multiplied(), 3);
  const auto [pass, per_vector] = matrix_.cost();
  const double product = pass + per_vector * static_cast<double>(starts_);
  return 1 + std::min(static_cast<Index>(2 * rules / product), products_ / 3);
}

double Lanczos::noise() const { return matrix_.rounding_error() + 4 * kEpsilon * top_; }

void Lanczos::step() {
  std::vector<KrylovSpace*> active;
  for (Run& run : runs_) {
    if (!run.space.finished() && !run.space.is_full()) active.push_back(&run.space);
  }
  if (!top_converged_) active.push_back(&random_);
  std::vector<Index> ends{0};
  for (const KrylovSpace* space : active) ends.push_back(ends.back() + space->pending().rows());
  Matrix vectors = Matrix::uninitialized(ends.back(), matrix_.size());
  Matrix products = Matrix::uninitialized(vectors.rows(), vectors.cols());
  for (std::size_t i = 0; i < active.size(); ++i)
    std::copy_n(active[i]->pending().data(), (ends[i + 1] - ends[i]) * vectors.cols(),
                &vectors(ends[i], 0));
  matrix_.apply(vectors, products.view());
  ++products_;
  // A block shares its own work between the threads.
  parallel_for(std::ssize(active), in_blocks_ ? 1 : threads_, [&](Index i, int /*worker*/) {
    active[i]->extend(products.view().slice(ends[i], ends[i + 1] - ends[i]), noise(), threads_);
  });
  if (!top_converged_) update_top();
}

void Lanczos::update_top() {
  const RitzValue top = largest_ritz_value(random_.jacobi());
  const double gain = top.value - top_;
  top_ = std::max(top.value, top_);
  top_converged_ = random_.finished() || top.residual <= kTopTolerance * top_;
  if (top_converged_ || !random_.is_full()) return;
  // In a dense cluster the value stops rising long before its vector settles.
  top_converged_ = gain <= 1e-13 * top_;
  const DenseEigenpairs pairs = random_.ritz_pairs(1);
  const Index best = std::ranges::max_element(pairs.values) - pairs.values.begin();
  random_ = {
      product(pairs.vectors.view().slice(best, 1), random_.basis().slice(0, random_.multiplied())),
      0, kTopRows};
}

SpectralMeasure Lanczos::rules(double right) const {
  std::vector<SpectralMeasure> parts(runs_.size());
  parallel_for(std::ssize(parts), threads_, [&](Index i, int /*worker*/) {
    parts[i] = runs_[i].space.rules(noise(), right);
    require_semidefinite(std::ranges::min(parts[i].gauss.nodes), top_, noise());
  });
  SpectralMeasure whole{.rounding = noise()};
  for (const SpectralMeasure& part : parts) {
    append(whole.gauss, part.gauss);
    append(whole.lobatto, part.lobatto);
  }
  return whole;
}

Lanczos::Functions::Functions(const Lanczos& lanczos, double share) : lanczos_(lanczos) {
  for (const Run& run : lanczos.runs_) {
    auto [values, vectors] = run.space.ritz_pairs(share);
    require_semidefinite(std::ranges::min(values), lanczos.top_, lanczos.noise());
    nodes_.append_range(values);
    const Matrix& starts = run.space.starts();
    components_.push_back(
        row_products(starts, vectors.view().block(0, 0, vectors.rows(), starts.cols())));
    vectors_.push_back(std::move(vectors));
  }
}

Vector Lanczos::Functions::weights(Index first, Index second, Index period) const {
  Vector all;
  for (const auto& [run, components] : std::views::zip(lanczos_.runs_, components_)) {
    Vector own(components.cols());
    for (Index i = 0; i < components.rows(); ++i) {
      if ((run.first_start + i) % period != first) continue;
      for (Index k = 0; k < components.cols(); ++k)
        own[k] += components(i, k) * components(i + second - first, k);
    }
    all.append_range(own);
  }
  return all;
}

Matrix Lanczos::Functions::apply(Index count,
                                 const std::function<double(Index, Index, Index)>& function) const {
  Matrix results(count * lanczos_.starts_, lanczos_.matrix_.size());
  Index node = 0;
  for (std::size_t r = 0; r < vectors_.size() && count > 0; node += vectors_[r++].rows()) {
    const auto& [first_start, space] = lanczos_.runs_[r];
    const Matrix& vectors = vectors_[r];
    const Index starts = space.starts().rows();
    Matrix weights(count * starts, vectors.rows());
    for (Index row = 0; row < weights.rows(); ++row) {
      for (Index k = 0; k < vectors.rows(); ++k) {
        weights(row, k) = components_[r](row % starts, k) *
                          function(row / starts, first_start + row % starts, node + k);
      }
    }
    const Matrix own = product(product(weights, vectors), space.basis().slice(0, vectors.rows()));
    for (Index j = 0; j < count; ++j)
      std::copy_n(&own.view()(j * starts, 0), starts * own.cols(),
                  &results(j * lanczos_.starts_ + first_start, 0));
  }
  return results;
}

double top_eigenvalue(const SymmetricOperator& matrix, const Execution& execution) {
  Lanczos lanczos(matrix, {}, 0, execution.threads);
  while (!lanczos.top_converged()) {
    if (!keep_going(execution, "extreme eigenvalue", 0.5)) throw Cancelled();
    lanczos.step();
  }
  return lanczos.top_eigenvalue();
}

}  // namespace tangentia
