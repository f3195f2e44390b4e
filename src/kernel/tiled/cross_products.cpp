
#include <algorithm>

#include "backend/cpu/parallel.hpp"
#include "backend/simd/product.hpp"
#include "core/ranks.hpp"
#include "kernel/tiled/tiled_system.hpp"

namespace tangentia {
namespace {

using simd::kTile;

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

// Points are prepared in blocks as they are needed, so that their number costs no memory.
template <class T>
CrossProducts cross_by_tiles(const TiledSystem& system, MatrixView test_x,
                             const Execution& execution) {
  return [&system, test_x, &execution](MatrixView coefficients) {
    const MatrixView x = system.x();
    const Index repeats = system.rows_per_point();
    const Index stride = system.training_block();
    const Index block =
        std::clamp<Index>(ceil_div(test_x.rows(), 8), 1, std::max<Index>(kTile / repeats, 1));
    const Index blocks = ceil_div(test_x.rows(), block);
    Matrix outputs(coefficients.rows(), test_x.rows() * repeats);
    for (Index first = 0; first < x.rows(); first += stride) {
      const auto training =
          system.points<T>(x.slice(first, std::min(stride, x.rows() - first)), execution.threads);
      const Padded<T> left(
          coefficients.block(0, first * repeats, coefficients.rows(), training->size()));
      parallel_for(blocks, execution.threads, [&](Index task, int worker) {
        const Index done = first + training->size() / repeats * task / blocks;
        if (worker == 0 && !keep_going(execution, "test points",
                                       static_cast<double>(done) / static_cast<double>(x.rows())))
          throw Cancelled();
        if (!is_own_task(execution.ranks, task)) return;
        const auto test = system.points<T>(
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

double TiledSystem::cross_bytes(Precision precision, int threads) const {
  const Index points = std::min(training_block(), x().rows());
  return bytes(points + points / 32 * worker_count(threads), precision);
}

CrossProducts TiledSystem::cross(Precision precision, const Execution& execution) const {
  const bool rounded = precision == Precision::float32 && fits_float32(Points::test);
  return (rounded ? cross_by_tiles<float> : cross_by_tiles<double>)(*this, x(Points::test),
                                                                    execution);
}

}  // namespace tangentia
