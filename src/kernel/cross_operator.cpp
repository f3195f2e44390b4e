#include "kernel/cross_operator.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/ranks.hpp"
#include "kernel/circle.hpp"
#include "kernel/grid.hpp"
#include "simd/product.hpp"

namespace tangentia {
namespace {

using simd::kTile;

// Points are prepared in blocks as they are needed, so that their number costs no memory.
Index training_block(const KernelSource& source) {
  return std::max<Index>(1, 32 * kTile / source.rows_per_point());
}

template <class T>
void add_sums(const KernelPoints<T>& training, const KernelPoints<T>& test, View<const T> left,
              View<double> outputs) {
  for (Index col = 0; col < test.size(); col += kTile) {
    Padded<T> tile(kTile, tile_extent(col / kTile, test.size()));
    Padded<T> sums(left.rows(), tile.cols());
    for (Index row = 0; row < training.size(); row += kTile) {
      const View<T> part = tile.view().slice(0, tile_extent(row / kTile, training.size()));
      training.compute(row, test, col, part);
      simd::multiply(simd::Product<T>{.out = sums.view(),
                                      .left = left.block(0, row, left.rows(), part.rows()),
                                      .right = part,
                                      .addend = sums.view()});
    }
    for (Index i = 0; i < sums.rows(); ++i) {
      for (Index j = 0; j < sums.cols(); ++j) outputs(i, col + j) += sums(i, j);
    }
  }
}

template <class T>
CrossOperator tiled(const KernelSource& source, MatrixView test_x, const Execution& execution) {
  return [&source, test_x, &execution](MatrixView coefficients) {
    const MatrixView x = source.x();
    const Index repeats = source.rows_per_point();
    const Index stride = source.is_precomputed() ? x.rows() : training_block(source);
    const Index block =
        std::clamp<Index>(ceil_div(test_x.rows(), 8), 1, std::max<Index>(kTile / repeats, 1));
    const Index blocks = ceil_div(test_x.rows(), block);
    Matrix outputs(coefficients.rows(), test_x.rows() * repeats);
    for (Index first = 0; first < x.rows(); first += stride) {
      const auto training =
          source.points<T>(x.slice(first, std::min(stride, x.rows() - first)), execution.threads);
      const Padded<T> left(
          coefficients.block(0, first * repeats, coefficients.rows(), training->size()));
      parallel_for(blocks, execution.threads, [&](Index task, int worker) {
        const Index done = first + training->size() / repeats * task / blocks;
        if (worker == 0 && !keep_going(execution, "test points",
                                       static_cast<double>(done) / static_cast<double>(x.rows())))
          throw Cancelled();
        if (!is_own_task(execution.ranks, task)) return;
        const auto test = source.points<T>(
            test_x.slice(task * block, std::min(block, test_x.rows() - task * block)), 1);
        add_sums(*training, *test, left.view(),
                 outputs.view().block(0, task * block * repeats, outputs.rows(), test->size()));
      });
    }
    sum_over(execution.ranks, outputs.values());
    return outputs;
  };
}

}  // namespace

double cross_bytes(const KernelSource& source, Precision precision, const Execution& execution) {
  const Index points = std::min(training_block(source), source.x().rows());
  return source.bytes(points + points / 32 * worker_count(execution.threads), precision);
}

CrossOperator cross_operator(const KernelSource& source, MatrixView test_x, Precision precision,
                             const Execution& execution) {
  source.check(test_x);
  if (CrossOperator on_grid = grid_cross(source, test_x, execution)) return on_grid;
  if (CrossOperator on_circle = circle_cross(source, test_x, execution)) return on_circle;
  const bool rounded = precision == Precision::float32 && source.fits_float32(test_x);
  return (rounded ? tiled<float> : tiled<double>)(source, test_x, execution);
}

}  // namespace tangentia
