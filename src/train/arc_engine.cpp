#include <algorithm>
#include <limits>

#include "backend/simd/arcs.hpp"
#include "core/numbers.hpp"
#include "tangentia/harmonics.hpp"
#include "train/engine.hpp"
#include "train/ring.hpp"
#include "train/units.hpp"

namespace tangentia {
namespace {

using simd::Affine;

// Units without ends add to spare places. With only one, each addition would wait for the last.
constexpr Index kSparePlaces = 16;

template <class T>
Matrix widened(View<const T> x) {
  Matrix wide = Matrix::uninitialized(x.rows(), x.cols());
  convert(x, wide.view());
  return wide;
}

// Each unit is on along one arc of the sorted points, so running sums give the outputs and the
// gradient without visiting the pairs of a point and a unit.
template <class T>
class ArcEngine final : public GradientEngine<T> {
 public:
  ArcEngine(const Model<T>& model, View<const T> x)
      : model_(model),
        ring_(widened(x)),
        table_(simd::kArcRows, model.layers[0].outputs),
        spans_(table_.cols()),
        suspects_(table_.stride()),
        places_(x.rows() + kSparePlaces),
        outputs_(x.rows()),
        moments_(x.cols() + 1, table_.cols()) {}

  void differentiate(View<const T> /*x*/, Objective& objective, Arrays<T>& gradient) override {
    const simd::Units<T> units = units_of(model_);
    const simd::Arcs<T> arcs{table_.view(), spans_.data()};
    follow_arcs(units);
    std::ranges::fill(places_, Affine<T>{});
    simd::add_jumps(simd::ArcJumps<T>{units, arcs, places_.data()});
    sum_jumps();
    objective.differentiate(0, View<T>(outputs_.data(), ring_.size(), 1));
    const Affine<T> total = sum_slopes();
    simd::find_arc_moments(simd::ArcMoments<T>{arcs, places_.data(), total, moments_.view()});
    gradient_from_moments<T>(model_, 0, moments_.view(), gradient);
    gradient[1].bias(0, 0) = total.terms[0];
  }

 private:
  void follow_arcs(const simd::Units<T>& units) {
    Index count = 0;
    simd::check_arcs(simd::ArcCheck<T>{units, table_.view(), static_cast<T>(ring_.centre()),
                                       static_cast<T>(ring_.radius()), suspects_.data(), &count});
    for (const Index unit : std::span(suspects_).first(count)) {
      const Ring::Function function{units.bias[unit], units.weights(0, unit),
                                    units.weights.rows() > 1 ? units.weights(1, unit) : 0};
      store(unit, ring_.positive_run(function, {spans_[unit].begin, spans_[unit].end}));
    }
  }

  void store(Index unit, const Ring::Run& run) {
    const bool has_ends = run.begin != run.end;
    const Index spare = ring_.size() + unit % kSparePlaces;
    spans_[unit] = {static_cast<std::int32_t>(has_ends ? run.begin : spare),
                    static_cast<std::int32_t>(has_ends ? run.end : spare)};
    table_(simd::kWhole, unit) = has_ends ? 0 : run.whole ? 1 : -1;
    table_(simd::kWraps, unit) = (has_ends ? run.end < run.begin : run.whole) ? 1 : 0;
    const Index witnesses[] = {ring_.before(run.begin), run.begin, ring_.before(run.end), run.end};
    for (int k = 0; k < 4; ++k) {
      table_(simd::kWitnessX + k, unit) = static_cast<T>(ring_[witnesses[k]].x);
      table_(simd::kWitnessY + k, unit) = static_cast<T>(ring_[witnesses[k]].y);
    }
  }

  void sum_jumps() {
    double terms[3] = {model_.arrays[1].bias(0, 0), 0, 0};
    for (Index i = 0; i < ring_.size(); ++i) {
      for (int k = 0; k < 3; ++k) terms[k] += places_[i].terms[k];
      outputs_[ring_.rows()[i]] =
          static_cast<T>(terms[0] + terms[1] * ring_[i].x + terms[2] * ring_[i].y);
    }
  }

  // Leaves the running sums in `places_`, and returns the total.
  Affine<T> sum_slopes() {
    double terms[3] = {};
    const auto rounded = [&terms] {
      return Affine<T>{
          {static_cast<T>(terms[0]), static_cast<T>(terms[1]), static_cast<T>(terms[2])}};
    };
    for (Index i = 0; i < ring_.size(); ++i) {
      const double slope = outputs_[ring_.rows()[i]];
      const Ring::Point point = ring_[i];
      places_[i] = rounded();
      terms[0] += slope;
      terms[1] += slope * point.x;
      terms[2] += slope * point.y;
    }
    return rounded();
  }

  const Model<T>& model_;
  Ring ring_;
  Padded<T> table_;
  std::vector<simd::Span> spans_;
  std::vector<std::int32_t> suspects_;
  std::vector<Affine<T>> places_;  ///< The jumps, and then the running sums.
  std::vector<T> outputs_;         ///< In the order of x. They turn into the slopes.
  Padded<T> moments_;
};

}  // namespace

bool lies_on_arcs(MatrixView x) {
  if (x.cols() > 2 || x.rows() > std::numeric_limits<std::int32_t>::max() - kSparePlaces) {
    return false;
  }
  // Points that were saved in float32 count too. A unit can then be taken as on or off wrongly only
  // where that rounding decides it.
  return x.cols() == 1 || lies_on_sphere(x, 2 * kEpsilon32);
}

template <class T>
std::unique_ptr<GradientEngine<T>> arc_engine(const Model<T>& model, View<const T> x) {
  return std::make_unique<ArcEngine<T>>(model, x);
}

template std::unique_ptr<GradientEngine<float>> arc_engine(const Model<float>&, View<const float>);
template std::unique_ptr<GradientEngine<double>> arc_engine(const Model<double>&,
                                                            View<const double>);

}  // namespace tangentia
