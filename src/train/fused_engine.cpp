#include <algorithm>
#include <numeric>

#include "backend/cpu/parallel.hpp"
#include "train/engine.hpp"
#include "train/units.hpp"

namespace tangentia {
namespace {

using simd::kPanel;
using simd::kWordPoints;

// The tables of a chunk of points stay in the second-level cache.
constexpr Index kTableEntries = 100'000;
constexpr Index kMostWords = 86;

// Workers share out the units, so that a unit's signs stay on the core that found them.
template <class T>
class FusedEngine final : public GradientEngine<T> {
 public:
  FusedEngine(const Model<T>& model, Index batch_size, int threads)
      : model_(model),
        threads_(threads),
        moments_(model.layers[0].inputs + 1, model.layers[0].outputs),
        range_(std::min<Index>(round_up(ceil_div(moments_.cols(), 8), kPanel<T>), 1024)),
        words_(word_count(batch_size, moments_.rows())),
        outputs_(ceil_div(moments_.cols(), range_), words_ * kWordPoints),
        signs_(outputs_.rows() * words_, range_),
        tables_(std::min<Index>(worker_count(threads), outputs_.rows()),
                {Padded<T>(moments_.rows(), words_ * simd::kWordTable)}) {}

  void differentiate(View<const T> x, Objective& objective, Arrays<T>& gradient) override {
    gradient[1].bias(0, 0) = 0;
    for (Index first = 0; first < x.rows(); first += outputs_.cols()) {
      const View<const T> chunk = x.slice(first, std::min(outputs_.cols(), x.rows() - first));
      T* slopes = find_outputs(chunk);
      objective.differentiate(first, View<T>(slopes, chunk.rows(), 1));
      gradient[1].bias(0, 0) += std::reduce(slopes, slopes + chunk.rows());

      ++chunks_;
      parallel_for(outputs_.rows(), threads_, [&](Index task, int worker) {
        Tables& tables = tables_[worker];
        if (std::exchange(tables.chunk, chunks_) != chunks_) {
          simd::tabulate(simd::SubsetSums<T>{chunk, slopes, tables.sums.view()});
        }
        const View<T> moments =
            moments_.view().block(0, task * range_, moments_.rows(), extent(task));
        simd::find_moments(
            simd::UnitMoments<T>{signs(task, chunk), tables.sums.view(), moments, first > 0});
        if (first + chunk.rows() == x.rows()) {
          gradient_from_moments<T>(model_, task * range_, moments, gradient);
        }
      });
    }
  }

  [[nodiscard]] Index units_per_task() const override { return range_; }

 private:
  // Each worker has its own: building them takes less time than fetching another core's.
  struct alignas(64) Tables {
    Padded<T> sums;
    Index chunk = 0;
  };

  static Index word_count(Index batch_size, Index components) {
    const Index most = std::min(kTableEntries / (components * simd::kWordTable) + 1, kMostWords);
    const Index words = simd::words_for(batch_size);
    return ceil_div(words, ceil_div(words, most));
  }

  [[nodiscard]] Index extent(Index task) const {
    return std::min(range_, moments_.cols() - task * range_);
  }

  View<simd::Signs<T>> signs(Index task, View<const T> chunk) {
    return signs_.view().slice(task * words_, simd::words_for(chunk.rows()));
  }

  T* find_outputs(View<const T> chunk) {
    parallel_for(outputs_.rows(), threads_, [&](Index task, int /*worker*/) {
      simd::sum_units(simd::UnitSum<T>{units_of(model_).part(task * range_, extent(task)), chunk,
                                       outputs_.row(task), signs(task, chunk)});
    });
    T* sums = outputs_.row(0);
    for (Index task = 1; task < outputs_.rows(); ++task) {
      std::transform(sums, sums + chunk.rows(), outputs_.row(task), sums, std::plus{});
    }
    const T bias = model_.arrays[1].bias(0, 0);
    for (T& sum : std::span(sums, chunk.rows())) sum += bias;
    return sums;
  }

  const Model<T>& model_;
  int threads_;
  Padded<T> moments_;
  Index range_;        ///< Units in a task.
  Index words_;        ///< Of points in a chunk.
  Padded<T> outputs_;  ///< Each task's part of them.
  Padded<simd::Signs<T>> signs_;
  std::vector<Tables> tables_;
  Index chunks_ = 0;
};

}  // namespace

template <class T>
std::unique_ptr<GradientEngine<T>> fused_engine(const Model<T>& model, Index batch_size,
                                                int threads) {
  return std::make_unique<FusedEngine<T>>(model, batch_size, threads);
}

template std::unique_ptr<GradientEngine<float>> fused_engine(const Model<float>&, Index, int);
template std::unique_ptr<GradientEngine<double>> fused_engine(const Model<double>&, Index, int);

}  // namespace tangentia
