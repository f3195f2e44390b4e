#include <algorithm>

#include "backend/cpu/parallel.hpp"
#include "backend/simd/elementwise.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "kernel/tiled/tiled_system.hpp"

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
    simd::transpose(simd::Transposition<double>{
        matrix_.block(at.col * kTile, at.row * kTile, tile.cols(), tile.rows()), tile});
  }

 private:
  View<double> matrix_;
  std::vector<Padded<double>> buffers_;
};

}  // namespace

Matrix TiledSystem::entries(const Execution& execution) const {
  const Index size = this->size();
  require_memory(8 * square(static_cast<double>(size)) + bytes(x().rows(), Precision::float64),
                 text("a Gram matrix of ", size, " rows"), execution);
  Matrix gram = Matrix::uninitialized(size, size);
  const auto own = points<double>(x(), execution.threads);
  TileWriter writer(gram, execution.threads);
  const Index tiles = lower_tile_number(ceil_div(size, kTile), 0);
  parallel_stage("Gram matrix", tiles, execution, [&](Index number, int worker) {
    const TilePosition at = lower_tile(number);
    const MatrixView tile = writer.write(*own, *own, at, worker);
    if (at.row != at.col) writer.mirror(tile, at);
  });
  for (Index i = 0; i < gram.rows(); ++i) gram(i, i) += ridge();
  return gram;
}

Matrix TiledSystem::between(MatrixView x, MatrixView other, const Execution& execution) const {
  const Index repeats = rows_per_point();
  require_memory(
      8 * static_cast<double>(x.rows() * repeats) * static_cast<double>(other.rows() * repeats) +
          bytes(x.rows() + other.rows(), Precision::float64),
      text("the kernel of ", x.rows(), " points against ", other.rows()), execution);
  Matrix kernel = Matrix::uninitialized(x.rows() * repeats, other.rows() * repeats);
  const auto left = points<double>(x, execution.threads);
  const auto columns = points<double>(other, execution.threads);
  TileWriter writer(kernel, execution.threads);
  const Index across = ceil_div(kernel.cols(), kTile);
  parallel_stage("cross kernel", ceil_div(kernel.rows(), kTile) * across, execution,
                 [&](Index number, int worker) {
                   writer.write(*left, *columns, {number / across, number % across}, worker);
                 });
  return kernel;
}

}  // namespace tangentia
