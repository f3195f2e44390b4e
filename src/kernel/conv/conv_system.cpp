#include "kernel/conv/conv_system.hpp"

#include <ranges>

#include "backend/cpu/parallel.hpp"
#include "core/ranks.hpp"
#include "core/require.hpp"
#include "core/text.hpp"

namespace tangentia {
namespace {

// A task has so many columns, and rows for about this many operations.
constexpr Index kTaskColumns = 16;
constexpr double kTaskCost = 3e8;

template <class T>
class ImagePoints final : public KernelPoints<T> {
 public:
  ImagePoints(const ConvKernel& kernel, MatrixView x, int threads)
      : KernelPoints<T>(x.rows()), kernel_(kernel), images_(kernel_, x, threads) {
    this->diagonal_ = images_.diagonal(threads);
  }

  void compute(Index first_row, const KernelPoints<T>& columns, Index first_col,
               View<T> tile) const override {
    images_.compute(first_row, static_cast<const ImagePoints&>(columns).images_, first_col, tile);
    const Index padding = round_up(tile.cols(), simd::kPadding<T>) - tile.cols();
    for (Index i = 0; i < tile.rows(); ++i) std::fill_n(&tile(i, 0) + tile.cols(), padding, T{0});
  }

 private:
  ConvKernel kernel_;  // An operator outlives its system.
  Images<T> images_;
};

// A tile of the usual size could take minutes, so the tasks are far smaller.
template <class T>
Matrix by_small_tasks(const ConvKernel& kernel, MatrixView x, MatrixView other, const Ranks* ranks,
                      const Execution& execution) {
  const bool is_symmetric = x.data() == other.data() && x.rows() == other.rows();
  const Images<T> rows(kernel, x, execution.threads);
  const std::optional<Images<T>> others =
      is_symmetric ? std::nullopt : std::make_optional<Images<T>>(kernel, other, execution.threads);
  const auto height = static_cast<Index>(
      std::clamp(kTaskCost / kTaskColumns / kernel.entry_cost(), 1.0, double{simd::kTile}));
  std::vector<TilePosition> tasks;
  for (Index col = 0; col < other.rows(); col += kTaskColumns) {
    for (Index row = is_symmetric ? col : 0; row < x.rows(); row += height)
      tasks.push_back({row, col});
  }
  Matrix matrix(x.rows(), other.rows());
  const auto compute = [&](Index task, int /*worker*/) {
    if (!is_own_task(ranks, task)) return;
    const auto [row, col] = tasks[task];
    const Index end = std::min(row + height, x.rows());
    Padded<T> tile(end - row, std::min(kTaskColumns, (is_symmetric ? end : other.rows()) - col));
    rows.compute(row, others ? *others : rows, col, tile.view());
    convert(tile.view(), matrix.view().block(row, col, tile.rows(), tile.cols()));
  };
  parallel_stage(is_symmetric ? "Gram matrix" : "cross kernel", std::ssize(tasks), execution,
                 compute);
  sum_over(ranks, matrix.values());
  for (Index i = 0; is_symmetric && i < matrix.rows(); ++i) {
    for (Index j = 0; j < i; ++j) matrix(j, i) = matrix(i, j);
  }
  require_data(matrix, "the kernel");
  return matrix;
}

}  // namespace

ConvSystem::ConvSystem(const Binding& binding)
    : BothPrecisions(binding), kernel_(network(), x().cols(), options()) {
  if (network().start == Start::random) reject_convolution("a random start");
}

template <class T>
std::unique_ptr<KernelPoints<T>> ConvSystem::make(MatrixView x, int threads) const {
  return std::make_unique<ImagePoints<T>>(kernel_, x, threads);
}
template std::unique_ptr<KernelPoints<float>> ConvSystem::make(MatrixView, int) const;
template std::unique_ptr<KernelPoints<double>> ConvSystem::make(MatrixView, int) const;

Matrix ConvSystem::whole(MatrixView x, MatrixView other, Precision precision, const Ranks* ranks,
                         const Execution& execution) const {
  require_memory(
      8 * static_cast<double>(x.rows()) * static_cast<double>(other.rows()) +
          bytes(x.data() == other.data() ? x.rows() : x.rows() + other.rows(), precision),
      text("the kernel of ", x.rows(), " images against ", other.rows()), execution);
  return (precision == Precision::float32
              ? by_small_tasks<float>
              : by_small_tasks<double>)(kernel_, x, other, ranks, execution);
}

Matrix ConvSystem::with_ridge(Matrix gram) const {
  for (Index i = 0; i < gram.rows(); ++i) gram(i, i) += ridge();
  return gram;
}

Matrix ConvSystem::between(MatrixView x, MatrixView other, const Execution& execution) const {
  return whole(x, other, options().precision, nullptr, execution);
}

Matrix ConvSystem::entries(const Execution& execution) const {
  return with_ridge(between(x(), x(), execution));
}

double ConvSystem::resolution(MatrixView /*entries*/) const {
  return options().precision == Precision::float32 ? 2 * kEpsilon32 : kEntryRounding;
}

Matrix ConvSystem::initial_outputs(Points which, Index outputs,
                                   const Execution& /*execution*/) const {
  return {count(which), outputs};
}

Vector ConvSystem::diagonal(Points which, int threads) const {
  Vector values;
  for (Index first = 0; first < count(which); first += simd::kTile) {
    const MatrixView part = x(which).slice(first, tile_extent(first / simd::kTile, count(which)));
    values.append_range(Images<double>(kernel_, part, threads).diagonal(threads));
  }
  return values;
}

double ConvSystem::bytes(Index points, Precision precision) const {
  return static_cast<double>(points) *
         (16 + bytes_of(precision) * static_cast<double>(kernel_.features()));
}

bool ConvSystem::fits_float32(Points which) const {
  Vector planes(kernel_.features());
  return std::ranges::all_of(std::views::iota(Index{0}, count(which)),
                             [&](Index i) { return kernel_.trace(x(which).row(i), planes); });
}

}  // namespace tangentia
