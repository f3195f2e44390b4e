#include <numeric>

#include "base/parallel.hpp"
#include "simd/elementwise.hpp"
#include "train/engine.hpp"
#include "train/units.hpp"

namespace tangentia {
namespace {

using simd::kPanel;

constexpr Index kUnitsPerTask = 128;

template <class T>
class FusedEngine final : public GradientEngine<T> {
 public:
  FusedEngine(const Model<T>& model, Index batch_size, int threads)
      : model_(model),
        threads_(threads),
        columns_(model.layers[0].inputs, round_up(batch_size, kPanel<T>)),
        slopes_(1, columns_.cols()),
        moments_(columns_.rows() + 1, model.layers[0].outputs) {}

  void differentiate(View<const T> x, Objective& objective, Arrays<T>& gradient) override {
    const simd::Units<T> units = units_of(model_);
    T* slopes = slopes_.row(0);
    parallel_for(ceil_div(x.rows(), kPanel<T>), threads_, [&](Index panel, int /*worker*/) {
      const Index first = panel * kPanel<T>;
      const Index count = std::min(kPanel<T>, x.rows() - first);
      const View<T> points = columns_.view().block(0, first, x.cols(), kPanel<T>);
      simd::transpose(simd::Transposition<T>{points, x.slice(first, count)});
      simd::sum_units(simd::UnitSum<T>{units, points, slopes + first});
      for (Index i = first; i < first + count; ++i) slopes[i] += model_.arrays[1].bias(0, 0);
      objective.differentiate(first, View<T>(slopes + first, count, 1));
    });
    gradient[1].bias(0, 0) = std::reduce(slopes, slopes + x.rows());

    parallel_for(ceil_div(units.size(), kUnitsPerTask), threads_, [&](Index task, int /*worker*/) {
      const Index first = task * kUnitsPerTask;
      const Index count = std::min(kUnitsPerTask, units.size() - first);
      const View<T> moments = moments_.view().block(0, first, moments_.rows(), count);
      simd::find_moments(simd::UnitMoments<T>{units.part(first, count), x, slopes, moments});
      gradient_from_moments<T>(model_, first, moments, gradient);
    });
  }

 private:
  const Model<T>& model_;
  int threads_;
  Padded<T> columns_;
  Padded<T> slopes_;
  Padded<T> moments_;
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
