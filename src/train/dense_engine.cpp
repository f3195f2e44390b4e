#include <algorithm>

#include "base/parallel.hpp"
#include "model/passes.hpp"
#include "simd/product.hpp"
#include "train/engine.hpp"

namespace tangentia {
namespace {

// The activations and slopes of a chunk of points should stay in a last-level cache of this size.
constexpr double kChunkBytes = 16e6;
// A smaller chunk would spend its time on adding to the gradient.
constexpr Index kLeastChunk = 256;
constexpr Index kBlockRows = 22 * simd::kProductRows;

// Works through a batch in chunks. Workers first take slices of a chunk's points through all
// layers, and then sum blocks of the gradient over the chunk, so that no sum depends on how the
// work was shared.
template <class T>
class DenseEngine final : public GradientEngine<T> {
 public:
  DenseEngine(const Model<T>& model, Index batch_size, int threads)
      : model_(model),
        workers_(worker_count(threads)),
        chunk_(chunk_size(model, batch_size)),
        passes_(model, chunk_, true),
        ones_(chunk_, T{1}) {
    for (Index l = 0; l <= model.depth(); ++l) {
      const LayerArrays<T>& arrays = model.arrays[l];
      if (model.layers[l].weights.trained) add_blocks(l, false, arrays.weights);
      if (model.layers[l].bias.trained) add_blocks(l, true, arrays.bias);
    }
    std::ranges::stable_sort(blocks_, std::greater{},
                             [](const Block& block) { return block.rows * block.cols; });
  }

  void differentiate(View<const T> x, Objective& objective, Arrays<T>& gradient) override {
    passes_.refresh(workers_);
    for (Index first = 0; first < x.rows(); first += chunk_) {
      const View<const T> chunk = x.slice(first, std::min(chunk_, x.rows() - first));
      const Index size = slice_size(model_.layers, chunk.rows(), workers_);
      parallel_for(ceil_div(chunk.rows(), size), workers_, [&](Index slice, int /*worker*/) {
        const Rows rows{slice * size, std::min(size, chunk.rows() - slice * size)};
        passes_.forward(chunk.slice(rows.first, rows.count), rows);
        const View<T> slopes = passes_.slopes(model_.depth(), rows);
        convert(passes_.outputs(model_.depth(), rows), slopes);
        objective.differentiate(first + rows.first, slopes);
        passes_.backward(rows);
      });
      parallel_for(std::ssize(blocks_), workers_, [&](Index task, int /*worker*/) {
        sum_block(blocks_[task], chunk, first > 0, gradient);
      });
    }
  }

 private:
  struct Block {
    Index layer;
    bool bias;
    Index row;
    Index col;
    Index rows;
    Index cols;
  };

  static Index chunk_size(const Model<T>& model, Index batch_size) {
    const auto fitting =
        static_cast<Index>(kChunkBytes / (2 * sizeof(T) * unit_count(model.layers)));
    return ceil_div(batch_size, ceil_div(batch_size, std::max(fitting, kLeastChunk)));
  }

  void add_blocks(Index layer, bool bias, const Padded<T>& array) {
    for (Index col = 0; col < array.cols(); col += simd::kPanel<T>) {
      for (Index row = 0; row < array.rows(); row += kBlockRows) {
        blocks_.push_back({layer, bias, row, col, std::min(kBlockRows, array.rows() - row),
                           std::min(simd::kPanel<T>, array.cols() - col)});
      }
    }
  }

  void sum_block(const Block& block, View<const T> x, bool add, Arrays<T>& gradient) {
    const Rows all{0, x.rows()};
    View<const T> left = passes_.slopes(block.layer, all);
    View<const T> right = block.layer == 0 ? x : passes_.outputs(block.layer - 1, all);
    if (block.bias) right = {ones_.data(), all.count, 1};
    if (block.bias || block.layer == 0) std::swap(left, right);
    Padded<T>& array = block.bias ? gradient[block.layer].bias : gradient[block.layer].weights;
    const View<T> out = array.view().block(block.row, block.col, block.rows, block.cols);
    simd::multiply(simd::Product<T>{.out = out,
                                    .left = left.block(0, block.row, all.count, block.rows),
                                    .right = right.block(0, block.col, all.count, block.cols),
                                    .transpose_left = true,
                                    .addend = add ? out : View<T>{}});
  }

  const Model<T>& model_;
  int workers_;
  Index chunk_;
  Passes<T> passes_;
  std::vector<T> ones_;
  std::vector<Block> blocks_;  ///< Largest first.
};

}  // namespace

template <class T>
std::unique_ptr<GradientEngine<T>> dense_engine(const Model<T>& model, Index batch_size,
                                                int threads) {
  return std::make_unique<DenseEngine<T>>(model, batch_size, threads);
}

template std::unique_ptr<GradientEngine<float>> dense_engine(const Model<float>&, Index, int);
template std::unique_ptr<GradientEngine<double>> dense_engine(const Model<double>&, Index, int);

}  // namespace tangentia
