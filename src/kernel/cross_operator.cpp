#include "kernel/cross_operator.hpp"

#include "base/parallel.hpp"
#include "kernel/grid.hpp"
#include "kernel/source.hpp"
#include "simd/product.hpp"

namespace tangentia {
namespace {

using simd::kTile;

template <class T>
CrossOperator tiled(const std::shared_ptr<const KernelSource>& source, MatrixView x,
                    MatrixView test_x, const Execution& execution) {
  return [source, x, test_x, &execution](MatrixView coefficients) {
    const auto training = source->points<T>(x, execution.threads);
    const Padded<T> left(coefficients);
    const Index repeats = source->rows_per_point();
    // Blocks of test points are prepared as they are needed, so that their number costs no memory.
    const Index block = std::max<Index>(
        1, std::min(kTile / repeats, ceil_div(test_x.rows(), worker_count(execution.threads))));
    Matrix outputs = Matrix::uninitialized(left.rows(), test_x.rows() * repeats);
    parallel_stage(
        "test points", ceil_div(test_x.rows(), block), execution, [&](Index task, int /*worker*/) {
          const auto test = source->points<T>(
              test_x.slice(task * block, std::min(block, test_x.rows() - task * block)), 1);
          for (Index col = 0; col < test->size(); col += kTile) {
            Padded<T> tile(kTile, tile_extent(col / kTile, test->size()));
            Padded<T> sums(left.rows(), tile.cols());
            for (Index row = 0; row < training->size(); row += kTile) {
              const View<T> part = tile.view().slice(0, tile_extent(row / kTile, training->size()));
              training->compute(row, *test, col, part);
              simd::multiply(
                  simd::Product<T>{.out = sums.view(),
                                   .left = left.view().block(0, row, left.rows(), part.rows()),
                                   .right = part,
                                   .addend = sums.view()});
            }
            convert(sums.view(), outputs.view().block(0, task * block * repeats + col, sums.rows(),
                                                      sums.cols()));
          }
        });
    return outputs;
  };
}

}  // namespace

CrossOperator cross_operator(const Network& network, MatrixView x, MatrixView test_x,
                             const KernelOptions& options, Precision precision,
                             const Execution& execution) {
  const auto source = std::make_shared<const KernelSource>(network, x, options);
  source->check(test_x);
  if (CrossOperator structured = grid_cross(network, x, test_x, options, execution))
    return structured;
  const bool rounded = precision == Precision::float32 && source->fits_float32(test_x);
  return (rounded ? tiled<float> : tiled<double>)(source, x, test_x, execution);
}

}  // namespace tangentia
