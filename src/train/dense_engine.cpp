#include <algorithm>

#include "base/parallel.hpp"
#include "model/passes.hpp"
#include "simd/elementwise.hpp"
#include "simd/product.hpp"
#include "train/engine.hpp"

namespace tangentia {
namespace {

// The activations and slopes of a chunk of points should stay in a last-level cache of this size.
constexpr double kChunkBytes = 16e6;
// A smaller chunk would spend its time on adding to the gradient.
constexpr Index kLeastChunk = 256;
constexpr Index kBlockRows = 22 * simd::kProductRows;

// The parts of a batch that get a gradient of their own, or 0. That pays where a gradient is much
// smaller than the part's activations, which then never leave their core: between cores that share
// no cache, it was up to 2.5 times as fast.
Index part_count(std::span<const SizedLayer> layers, Index batch_size) {
  const auto least = static_cast<Index>(3 * parameter_count(layers) / unit_count(layers));
  return std::min<Index>(batch_size / std::max<Index>(least, 120) / 8 * 8, 64);
}

// Shares a batch between workers in one of two ways, in neither of which a sum depends on their
// number. Either each part of the batch has its own gradient. Or workers take slices of a chunk's
// points through all layers, and then sum blocks of the gradient over the chunk.
template <class T>
class DenseEngine final : public GradientEngine<T> {
 public:
  DenseEngine(const Model<T>& model, Index batch_size, int threads)
      : model_(model),
        workers_(worker_count(threads)),
        parts_(part_count(model.layers, batch_size), zero_arrays<T>(model.layers)),
        chunk_(parts_.empty()
                   ? chunk_size(model, batch_size)
                   : slice_size(model.layers, ceil_div(batch_size, std::ssize(parts_)), 1)),
        passes_(model, chunk_ * std::clamp<Index>(std::ssize(parts_), 1, workers_), true),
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
    if (parts_.empty() || x.rows() < std::ssize(parts_)) {
      sum_by_blocks(x, objective, gradient);
    } else {
      sum_by_parts(x, objective, gradient);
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

  // `x` holds the points from `first` on, which take the passes' rows from `row` on.
  void propagate(View<const T> x, Index first, Index row, Objective& objective) {
    const Rows rows{row, x.rows()};
    passes_.forward(x, rows);
    const View<T> slopes = passes_.slopes(model_.depth(), rows);
    convert(passes_.outputs(model_.depth(), rows), slopes);
    objective.differentiate(first, slopes);
    passes_.backward(rows);
  }

  void sum_by_blocks(View<const T> x, Objective& objective, Arrays<T>& gradient) {
    for (Index first = 0; first < x.rows(); first += chunk_) {
      const View<const T> chunk = x.slice(first, std::min(chunk_, x.rows() - first));
      const Index size = slice_size(model_.layers, chunk.rows(), workers_);
      parallel_for(ceil_div(chunk.rows(), size), workers_, [&](Index slice, int /*worker*/) {
        const Index row = slice * size;
        propagate(chunk.slice(row, std::min(size, chunk.rows() - row)), first + row, row,
                  objective);
      });
      parallel_for(std::ssize(blocks_), workers_, [&](Index task, int /*worker*/) {
        sum_block(blocks_[task], chunk, 0, first > 0, gradient);
      });
    }
  }

  void sum_by_parts(View<const T> x, Objective& objective, Arrays<T>& gradient) {
    const Index parts = std::ssize(parts_);
    parallel_for(parts, workers_, [&](Index part, int worker) {
      const Index begin = part * x.rows() / parts;
      const Index end = (part + 1) * x.rows() / parts;
      for (Index first = begin; first < end; first += chunk_) {
        const View<const T> chunk = x.slice(first, std::min(chunk_, end - first));
        propagate(chunk, first, worker * chunk_, objective);
        for (const Block& block : blocks_) {
          sum_block(block, chunk, worker * chunk_, first > begin, parts_[part]);
        }
      }
    });
    parallel_for(std::ssize(blocks_), workers_, [&](Index task, int /*worker*/) {
      const View<T> sum = entries(blocks_[task], gradient);
      for (Index part = 1; part < parts; ++part) {
        simd::add(simd::Entrywise<T>{sum, part == 1 ? entries(blocks_[task], parts_[0]) : sum,
                                     entries(blocks_[task], parts_[part])});
      }
    });
  }

  static View<T> entries(const Block& block, Arrays<T>& gradient) {
    Padded<T>& array = block.bias ? gradient[block.layer].bias : gradient[block.layer].weights;
    return array.view().block(block.row, block.col, block.rows, block.cols);
  }

  void sum_block(const Block& block, View<const T> x, Index row, bool add, Arrays<T>& gradient) {
    const Rows all{row, x.rows()};
    View<const T> left = passes_.slopes(block.layer, all);
    View<const T> right = block.layer == 0 ? x : passes_.outputs(block.layer - 1, all);
    if (block.bias) right = {ones_.data(), all.count, 1};
    if (block.bias || block.layer == 0) std::swap(left, right);
    const View<T> out = entries(block, gradient);
    simd::multiply(simd::Product<T>{.out = out,
                                    .left = left.block(0, block.row, all.count, block.rows),
                                    .right = right.block(0, block.col, all.count, block.cols),
                                    .transpose_left = true,
                                    .addend = add ? out : View<T>{}});
  }

  const Model<T>& model_;
  int workers_;
  std::vector<Arrays<T>> parts_;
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
