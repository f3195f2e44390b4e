#include "kernel/gram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/ranks.hpp"
#include "base/require.hpp"
#include "base/text.hpp"
#include "base/vectors.hpp"
#include "kernel/circle.hpp"
#include "kernel/grid.hpp"
#include "kernel/tiled_gram.hpp"

namespace tangentia {
namespace {

using simd::kTile;
// Below this many points the Gram matrix fits in a cache either way, and float32 gains little.
constexpr Index kFloat32Points = 1500;
// Rows of the matrix that are recomputed in double precision to measure float32's rounding.
constexpr Index kSampledRows = 32;
// The rounding of the sums varies with the vector. This many cost no more than one.
constexpr Index kSampledVectors = 3;
// A structured operator, with its transforms for two vectors at once, takes at most this a point.
constexpr double kStructuredBytes = 400;

// Adds the ridge and the rounding to a back end's bare products.
class FinishedGram final : public SymmetricOperator {
 public:
  FinishedGram(std::unique_ptr<SymmetricOperator> bare, double ridge, double rounding,
               bool independent = false)
      : bare_(std::move(bare)), ridge_(ridge), rounding_(rounding), independent_(independent) {}

  [[nodiscard]] Index size() const override { return bare_->size(); }
  [[nodiscard]] double rounding_error() const override { return rounding_; }
  [[nodiscard]] bool has_independent_errors() const override { return independent_; }
  [[nodiscard]] ProductCost cost() const override { return bare_->cost(); }

  void apply(MatrixView vectors, View<double> products) const override {
    bare_->apply(vectors, products);
    for (Index i = 0; i < vectors.rows() && ridge_ > 0; ++i)
      add_scaled(products.row(i), ridge_, vectors.row(i));
  }

 private:
  std::unique_ptr<SymmetricOperator> bare_;
  double ridge_;
  double rounding_;
  bool independent_;
};

// Compares products with sampled rows of the exact matrix, which covers the rounding of the
// entries and of the sums alike.
double measured_entry_error(const SymmetricOperator& matrix, const KernelSource& source,
                            double trace, int threads) {
  const MatrixView x = source.x();
  Random random(0, Stream::solver);
  Matrix vectors(kSampledVectors, matrix.size());
  random.fill_normal(vectors.values());
  Matrix products(kSampledVectors, matrix.size());
  matrix.apply(vectors, products.view());

  const Index repeats = source.rows_per_point();
  std::vector<Index> chosen(ceil_div(kSampledRows, repeats));
  for (Index& point : chosen) point = random.below(x.rows());
  const auto sample = source.points<double>(select_rows(x, chosen), 1);
  Padded<double> exact(kSampledRows, matrix.size());
  parallel_for(ceil_div(x.rows(), kTile), threads, [&](Index block, int /*worker*/) {
    const auto columns =
        source.points<double>(x.slice(block * kTile, tile_extent(block, x.rows())), 1);
    for (Index col = 0; col < columns->size(); col += kTile) {
      sample->compute(0, *columns, col,
                      exact.view().block(0, block * kTile * repeats + col, kSampledRows,
                                         tile_extent(col / kTile, columns->size())));
    }
  });
  Vector squares(kSampledVectors);
  for (Index i = 0; i < kSampledRows; ++i) {
    const Index row = chosen[i / repeats] * repeats + i % repeats;
    for (Index v = 0; v < kSampledVectors && sample->diagonal()[i] > 0; ++v) {
      const double wanted = dot(exact.view().row(i), vectors.row(v));
      squares[v] += square(products(v, row) - wanted) / (sample->diagonal()[i] * trace);
    }
  }
  return std::max<double>(std::sqrt(std::ranges::max(squares) / kSampledRows), kEpsilon32 / 4);
}

// Independent errors of ε √(G_ii G_jj) have a spectral norm of at most 2ε √(max G_ii · trace).
double tile_rounding(const SymmetricOperator& matrix, const KernelSource& source,
                     Precision precision, int threads) {
  const Vector diagonal = source.diagonal(source.x(), threads);
  const double trace = std::reduce(diagonal.begin(), diagonal.end());
  const double entry_error = precision == Precision::float32
                                 ? measured_entry_error(matrix, source, trace, threads)
                                 : source.resolution();
  return 2 * entry_error * std::sqrt(std::ranges::max(diagonal)) * std::sqrt(trace);
}

std::unique_ptr<SymmetricOperator> structured_gram(const KernelSource& source,
                                                   const Execution& execution) {
  if (is_stationary_grid(source)) return grid_gram(source, execution);
  return circle_gram(source, execution);
}

}  // namespace

bool is_structured(const KernelSource& source) {
  return is_stationary_grid(source) || is_structured_circle(source);
}

Precision first_precision(const KernelSource& source, double accuracy) {
  // Float32 cannot meet an accuracy near its own precision, so there it is not tried.
  return source.x().rows() >= kFloat32Points && accuracy >= 1e-6 && !is_structured(source) &&
                 source.fits_float32(source.x())
             ? Precision::float32
             : Precision::float64;
}

double least_gram_bytes(const KernelSource& source, Precision precision) {
  const auto size = static_cast<double>(source.size());
  if (is_structured(source)) return kStructuredBytes * size;
  return source.bytes(source.x().rows(), precision) +
         8 * size * (kSampledRows + 5 * kSampledVectors);
}

Gram planned_gram(const KernelSource& source, Precision precision, SolverMemory solver,
                  const Execution& execution) {
  const double fixed = least_gram_bytes(source, precision);
  require_memory(
      fixed + solver.least,
      text("even with no part of it stored, the Gram matrix of ", source.x().rows(), " points"),
      execution);
  const double room =
      std::max(least_over(execution.ranks, memory_budget(execution)) - fixed, solver.least);
  const double ridge = source.options().ridge;
  if (is_structured(source)) {
    auto bare = structured_gram(source, execution);
    const double rounding = bare->rounding_error();
    return {std::make_unique<FinishedGram>(std::move(bare), ridge, rounding), room};
  }
  require(precision == Precision::float64 || source.fits_float32(source.x()),
          "the kernel's values lie outside the range of float32; use float64 or scale the inputs");
  const double stored = std::min(tile_bytes(source.size(), precision, execution.ranks),
                                 room - std::max(solver.least, std::min(solver.wanted, room / 2)));
  auto bare = tiled_gram(source, precision, stored, execution);
  const double rounding = tile_rounding(*bare, source, precision, execution.threads);
  const bool rounded = precision == Precision::float32 || source.resolution() > kEntryRounding;
  return {std::make_unique<FinishedGram>(std::move(bare), ridge, rounding, rounded), room - stored};
}

std::unique_ptr<SymmetricOperator> gram_operator(const Network& network, MatrixView x,
                                                 const KernelOptions& options, Precision precision,
                                                 const Execution& execution) {
  return planned_gram(KernelSource(network, x, options), precision, {}, execution).matrix;
}

}  // namespace tangentia
