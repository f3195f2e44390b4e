#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/require.hpp"
#include "kernel/grid.hpp"
#include "kernel/source.hpp"
#include "simd/tile_product.hpp"
#include "tangentia/kernel.hpp"

namespace tangentia {
namespace {

using simd::kTile;

constexpr Index kTileSize = kTile * kTile;
// This many vectors and their sums fit in the first-level cache beside a strip of the tile.
constexpr Index kVectorsPerPass = 24;
// Partial sums are kept for a band of tile rows at a time, so that they do not grow as n².
constexpr Index kBandRows = 64;
// Rows of the matrix that are recomputed in double precision to measure float32's rounding.
constexpr Index kSampledRows = 32;
// The rounding of the sums varies with the vector. This many cost no more than one.
constexpr Index kSampledVectors = 3;

template <class T>
class TiledGram final : public SymmetricOperator {
 public:
  TiledGram(const KernelSource& source, MatrixView x, double ridge, const Execution& execution)
      : points_(source.points<T>(x, execution.threads)),
        ridge_(ridge),
        threads_(execution.threads),
        tile_rows_(ceil_div(points_->size(), kTile)) {
    const double budget = memory_budget(execution);
    require_memory(budget, "the memory budget");
    stored_ = std::min(lower_tile_number(tile_rows_, 0),
                       static_cast<Index>(budget / (kTileSize * sizeof(T))));
    tiles_.resize(stored_ * kTileSize);
    parallel_stage("Gram matrix", stored_, execution, [&](Index number, int /*worker*/) {
      compute(lower_tile(number), tiles_.data() + number * kTileSize);
    });

    // Independent errors of ε √(G_ii G_jj) have a spectral norm of at most 2ε √(max G_ii · trace).
    const Vector& diagonal = points_->diagonal();
    const double trace = std::reduce(diagonal.begin(), diagonal.end());
    const double entry_error = std::is_same_v<T, float>
                                   ? measured_entry_error(source, x, trace)
                                   : 4 * std::numeric_limits<double>::epsilon();
    rounding_error_ = 2 * entry_error * std::sqrt(std::ranges::max(diagonal)) * std::sqrt(trace);
  }

  [[nodiscard]] Index size() const override { return points_->size(); }
  [[nodiscard]] double rounding_error() const override { return rounding_error_; }

  void apply(MatrixView vectors, View<double> products) const override {
    for (Index first = 0; first < vectors.rows(); first += kVectorsPerPass) {
      const Index count = std::min(kVectorsPerPass, vectors.rows() - first);
      apply_pass(vectors.slice(first, count), products.slice(first, count));
    }
  }

 private:
  View<T> tile_at(TilePosition at, T* memory) const {
    return {memory, tile_extent(at.row, size()), tile_extent(at.col, size()), kTile};
  }

  View<const T> compute(TilePosition at, T* memory) const {
    const View<T> tile = tile_at(at, memory);
    points_->compute(at.row * kTile, *points_, at.col * kTile, tile);
    std::fill(memory + tile.rows() * kTile, memory + round_up(tile.rows(), 4) * kTile, T{0});
    return tile;
  }

  View<const T> fetch(TilePosition at, detail::Storage<T>& scratch) const {
    const Index number = lower_tile_number(at.row, at.col);
    if (number < stored_) return tile_at(at, const_cast<T*>(tiles_.data()) + number * kTileSize);
    scratch.resize(kTileSize);
    return compute(at, scratch.data());
  }

  // Each tile adds to the sums of its own rows at once, and leaves its columns' sums to be added in
  // a fixed order, so that the result does not depend on the threads.
  void apply_pass(MatrixView vectors, View<double> products) const {
    const Index count = vectors.rows();
    const Padded<T> inputs(vectors);
    Padded<double> sums(count, size());
    detail::Storage<T> partial(std::min(kBandRows, tile_rows_) * tile_rows_ * count * kTile);
    const auto column_sums = [&](Index row, Index col) {
      return View<T>(&partial[(row % kBandRows * tile_rows_ + col) * count * kTile], count, kTile);
    };
    std::vector<detail::Storage<T>> scratch(worker_count(threads_));

    for (Index begin = 0; begin < tile_rows_; begin += kBandRows) {
      const Index end = std::min(begin + kBandRows, tile_rows_);
      parallel_for(end - begin, threads_, [&](Index task, int worker) {
        const Index row = end - 1 - task;
        for (Index col = 0; col <= row; ++col) {
          const View<const T> tile = fetch({row, col}, scratch[worker]);
          simd::multiply_tile(simd::TileProduct<T>{
              .tile = tile,
              .at_rows = inputs.view().block(0, row * kTile, count, tile.rows()),
              .at_columns = inputs.view().block(0, col * kTile, count, tile.cols()),
              .row_sums = sums.view().block(0, row * kTile, count, tile.rows()),
              .column_sums = column_sums(row, col)});
        }
      });
      parallel_for(end - 1, threads_, [&](Index col, int /*worker*/) {
        for (Index row = std::max(begin, col + 1); row < end; ++row) {
          const View<T> part = column_sums(row, col);
          for (Index v = 0; v < count; ++v) {
            double* sum = &sums(v, col * kTile);
            for (Index j = 0; j < kTile; ++j) sum[j] += part(v, j);
          }
        }
      });
    }
    for (Index v = 0; v < count; ++v) {
      for (Index i = 0; i < size(); ++i) products(v, i) = sums(v, i) + ridge_ * vectors(v, i);
    }
  }

  // Compares products with sampled rows of the exact matrix, which covers the rounding of the
  // entries and of the sums alike.
  double measured_entry_error(const KernelSource& source, MatrixView x, double trace) const {
    Random random(0, Stream::solver);
    Matrix vectors(kSampledVectors, size());
    random.fill_normal(vectors.values());
    Matrix products(kSampledVectors, size());
    apply(vectors, products.view());

    const Index repeats = source.rows_per_point();
    std::vector<Index> chosen(ceil_div(kSampledRows, repeats));
    for (Index& point : chosen) point = random.below(x.rows());
    const auto sample = source.points<double>(select_rows(x, chosen), 1);
    Padded<double> exact(kSampledRows, size());
    parallel_for(ceil_div(x.rows(), kTile), threads_, [&](Index block, int /*worker*/) {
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
        const double wanted = dot(exact.view().row(i), vectors.row(v)) + ridge_ * vectors(v, row);
        squares[v] += square(products(v, row) - wanted) / (sample->diagonal()[i] * trace);
      }
    }
    return std::max<double>(std::sqrt(std::ranges::max(squares) / kSampledRows),
                            std::numeric_limits<float>::epsilon() / 4);
  }

  std::unique_ptr<KernelPoints<T>> points_;
  double ridge_;
  int threads_;
  Index tile_rows_;
  Index stored_ = 0;
  detail::Storage<T> tiles_;
  double rounding_error_ = 0;
};

}  // namespace

std::unique_ptr<SymmetricOperator> gram_operator(const Network& network, MatrixView x,
                                                 const KernelOptions& options, Precision precision,
                                                 const Execution& execution) {
  const KernelSource source(network, x, options);
  if (auto structured = grid_gram(network, x, options, execution)) return structured;
  if (precision == Precision::float64) {
    return std::make_unique<TiledGram<double>>(source, x, options.ridge, execution);
  }
  require(source.fits_float32(x),
          "the kernel's values lie outside the range of float32; use float64 or scale the inputs");
  return std::make_unique<TiledGram<float>>(source, x, options.ridge, execution);
}

}  // namespace tangentia
