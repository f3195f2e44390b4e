#include <algorithm>

#include "base/parallel.hpp"
#include "base/require.hpp"
#include "kernel/tiles.hpp"
#include "tangentia/kernel.hpp"

namespace tangentia {
namespace {

using simd::kTile;

// Computes tiles in a cache-sized buffer for each worker and copies them into a dense matrix.
class TileWriter {
 public:
  TileWriter(Matrix& matrix, int threads)
      : matrix_(matrix.view()), buffers_(worker_count(threads)) {}

  MatrixView write(const KernelPoints<double>& rows, const KernelPoints<double>& columns,
                   TilePosition at, int worker) {
    Padded<double>& buffer = buffers_[worker];
    if (buffer.rows() == 0) buffer = {tile_extent(0, rows.size()), tile_extent(0, columns.size())};
    const View<double> tile = buffer.view().block(0, 0, tile_extent(at.row, rows.size()),
                                                  tile_extent(at.col, columns.size()));
    rows.compute(at.row * kTile, columns, at.col * kTile, tile);
    for (Index i = 0; i < tile.rows(); ++i) {
      std::ranges::copy(tile.row(i), &matrix_(at.row * kTile + i, at.col * kTile));
    }
    return tile;
  }

  void mirror(MatrixView tile, TilePosition at) {
    for (Index j = 0; j < tile.cols(); ++j) {
      double* row = &matrix_(at.col * kTile + j, at.row * kTile);
      for (Index i = 0; i < tile.rows(); ++i) row[i] = tile(i, j);
    }
  }

 private:
  View<double> matrix_;
  std::vector<Padded<double>> buffers_;
};

}  // namespace

Matrix gram_matrix(const Network& network, MatrixView x, const KernelOptions& options,
                   const Execution& execution) {
  const auto layers = checked_layers(network, x, options);
  Matrix gram = Matrix::uninitialized(x.rows(), x.rows());
  const KernelPoints<double> points(layers, x, options.normalize, execution.threads);
  TileWriter writer(gram, execution.threads);
  const Index tiles = lower_tile_number(ceil_div(x.rows(), kTile), 0);
  parallel_stage("Gram matrix", tiles, execution, [&](Index number, int worker) {
    const TilePosition at = lower_tile(number);
    const MatrixView tile = writer.write(points, points, at, worker);
    if (at.row != at.col) writer.mirror(tile, at);
  });
  for (Index i = 0; i < gram.rows(); ++i) gram(i, i) += options.ridge;
  return gram;
}

Matrix cross_kernel(const Network& network, MatrixView x, MatrixView other,
                    const KernelOptions& options, const Execution& execution) {
  const auto layers = checked_layers(network, x, options);
  require_data(other, "the second set of points");
  require(other.cols() == x.cols(), "the second set of points has ", other.cols(),
          " columns but the first has ", x.cols());
  Matrix kernel = Matrix::uninitialized(x.rows(), other.rows());
  const KernelPoints<double> rows(layers, x, options.normalize, execution.threads);
  const KernelPoints<double> columns(layers, other, options.normalize, execution.threads);
  TileWriter writer(kernel, execution.threads);
  const Index across = ceil_div(other.rows(), kTile);
  parallel_stage("cross kernel", ceil_div(x.rows(), kTile) * across, execution,
                 [&](Index number, int worker) {
                   writer.write(rows, columns, {number / across, number % across}, worker);
                 });
  return kernel;
}

}  // namespace tangentia
