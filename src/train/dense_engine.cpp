#include <algorithm>

#include "backend/cpu/parallel.hpp"
#include "backend/simd/elementwise.hpp"
#include "backend/simd/product.hpp"
#include "model/passes.hpp"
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

// Two parts keep the traffic between two cores, or two groups of cores, to one gradient.
Index half_count(std::span<const SizedLayer> layers, Index batch_size) {
  return static_cast<double>(batch_size) > 2 * parameter_count(layers) / unit_count(layers) ? 2 : 1;
}

// Shares a batch between workers in one of two ways, in neither of which a sum depends on their
// number. Either each worker sums whole parts of the batch. Or workers take slices of a chunk's
// points through all layers, and then sum blocks of the gradient over each half of the chunk.
template <class T>
class DenseEngine final : public GradientEngine<T> {
 public:
  DenseEngine(const Model<T>& model, Index batch_size, int threads)
      : model_(model),
        workers_(worker_count(threads)),
        parts_(part_count(model.layers, batch_size)),
        halves_(half_count(model.layers, batch_size)),
        partial_(std::max(parts_, halves_) - 1, zero_arrays<T>(model.layers)),
        chunk_(parts_ > 0 ? slice_size(model.layers, ceil_div(batch_size, parts_), 1)
                          : chunk_size(model, batch_size)),
        passes_(model, chunk_ * std::clamp<Index>(parts_, 1, workers_), true),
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
    const bool by_parts = parts_ > 0 && x.rows() >= parts_;
    const Index parts = by_parts ? parts_ : std::min(halves_, x.rows());
    if (by_parts) {
      sum_by_parts(x, objective, gradient);
    } else {
      sum_by_blocks(x, parts, objective, gradient);
    }
    if (parts == 1) return;
    parallel_for(std::ssize(blocks_), workers_, [&](Index task, int /*worker*/) {
      const View<T> sum = entries(blocks_[task], gradient);
      for (Arrays<T>& part : std::span(partial_).first(parts - 1)) {
        simd::add(simd::Entrywise<T>{sum, sum, entries(blocks_[task], part)});
      }
    });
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

  static Rows part_of(Index points, Index part, Index parts) {
    return {part * points / parts, (part + 1) * points / parts - part * points / parts};
  }

  Arrays<T>& sums_of(Index part, Arrays<T>& gradient) {
    return part == 0 ? gradient : partial_[part - 1];
  }

  void sum_by_blocks(View<const T> x, Index halves, Objective& objective, Arrays<T>& gradient) {
    for (Index first = 0; first < x.rows(); first += chunk_) {
      const View<const T> chunk = x.slice(first, std::min(chunk_, x.rows() - first));
      const Index longest = ceil_div(chunk.rows(), halves);
      const Index size =
          slice_size(model_.layers, longest, static_cast<int>(ceil_div(workers_, halves)));
      parallel_for(halves * ceil_div(longest, size), workers_, [&](Index task, int /*worker*/) {
        const Rows half = part_of(chunk.rows(), task % halves, halves);
        const Index row = half.first + task / halves * size;
        const Index count = std::min(size, half.first + half.count - row);
        if (count > 0) propagate(chunk.slice(row, count), first + row, row, objective);
      });
      parallel_for(halves * std::ssize(blocks_), workers_, [&](Index task, int /*worker*/) {
        const Rows half = part_of(chunk.rows(), task % halves, halves);
        sum_block(blocks_[task / halves], chunk.slice(half.first, half.count), half.first,
                  first > 0, sums_of(task % halves, gradient));
      });
    }
  }

  void sum_by_parts(View<const T> x, Objective& objective, Arrays<T>& gradient) {
    parallel_for(parts_, workers_, [&](Index part, int worker) {
      const auto [begin, count] = part_of(x.rows(), part, parts_);
      for (Index done = 0; done < count; done += chunk_) {
        const View<const T> chunk = x.slice(begin + done, std::min(chunk_, count - done));
        propagate(chunk, begin + done, worker * chunk_, objective);
        for (const Block& block : blocks_) {
          sum_block(block, chunk, worker * chunk_, done > 0, sums_of(part, gradient));
        }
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
  Index parts_;
  Index halves_;
  std::vector<Arrays<T>> partial_;  ///< The sums of all parts but the first.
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
