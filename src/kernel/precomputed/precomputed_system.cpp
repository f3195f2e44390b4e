#include "kernel/precomputed/precomputed_system.hpp"

#include "core/require.hpp"
#include "tangentia/columns.hpp"

namespace tangentia {
namespace {

// Each row holds a point's kernel values against the training points.
template <class T>
class GivenPoints final : public KernelPoints<T> {
 public:
  GivenPoints(MatrixView values, bool training)
      : KernelPoints<T>(values.rows()), values_(values), training_(training) {
    for (Index i = 0; training && i < values.rows(); ++i) this->diagonal_[i] = values(i, i);
  }

  void compute(Index first_row, const KernelPoints<T>& columns, Index first_col,
               View<T> tile) const override {
    const auto& others = static_cast<const GivenPoints&>(columns);
    for (Index i = 0; i < tile.rows(); ++i) {
      for (Index j = 0; j < round_up(tile.cols(), simd::kPadding<T>); ++j) {
        const Index row = first_row + i;
        const Index col = first_col + j;
        tile(i, j) = j >= tile.cols() ? 0
                                      : static_cast<T>(others.training_ ? values_(row, col)
                                                                        : others.values_(col, row));
      }
    }
  }

 private:
  MatrixView values_;
  bool training_;
};

class PrecomputedSystem final : public BothPrecisions<PrecomputedSystem, TiledSystem> {
 public:
  explicit PrecomputedSystem(const Binding& binding) : BothPrecisions(binding) {}

  template <class T>
  [[nodiscard]] std::unique_ptr<KernelPoints<T>> make(MatrixView values, int /*threads*/) const {
    return std::make_unique<GivenPoints<T>>(
        values, values.data() == x().data() && values.rows() == values.cols());
  }

  [[nodiscard]] Matrix initial_outputs(Points which, Index outputs,
                                       const Execution& /*execution*/) const override {
    return {count(which), outputs};
  }
  [[nodiscard]] Vector diagonal(Points which, int /*threads*/) const override {
    return which == Points::training ? make<double>(x(), 1)->diagonal() : Vector();
  }
  [[nodiscard]] double resolution(MatrixView /*entries*/) const override {
    return std::max(kEntryRounding, resolution_of(x()));
  }
  [[nodiscard]] double bytes(Index points, Precision /*precision*/) const override {
    return 8 * static_cast<double>(points);
  }
  [[nodiscard]] double entry_cost() const override { return 50; }
  [[nodiscard]] bool fits_float32(Points /*which*/) const override { return false; }
  [[nodiscard]] Index training_block() const override { return size(); }
};

}  // namespace

std::unique_ptr<TiledSystem> precomputed_system(const Binding& binding) {
  require(!binding.options.normalize, "a precomputed kernel cannot be normalised here");
  require_gram_matrix(binding.x);
  return std::make_unique<PrecomputedSystem>(binding);
}

}  // namespace tangentia
