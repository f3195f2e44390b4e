#include "backend/simd/kernel_map.hpp"

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/kernel_map.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "backend/simd/dual-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// What one row of a tile carries from layer to layer.
template <class T>
struct RowState {
  alignas(64) T cosine[kTile];      // Correlation of the layer's inputs.
  alignas(64) T gap[kTile];         // 1 - cosine, with its own digits.
  alignas(64) T complement[kTile];  // 1 + cosine. Only the first layer's cosines can be negative.
  alignas(64) T tangent[kTile];
};

// A rounded dot product gives an angle θ with an error of ε/θ, so where 1 ∓ cos θ is below this
// limit both come from the distances ‖x ∓ x'‖ instead.
template <class T>
constexpr T kNearlyParallel = std::is_same_v<T, float> ? 3e-2 : 1e-3;

template <class T>
HWY_INLINE void start_row(const KernelMap<T>& job, Index row, RowState<T>& state) {
  const hn::ScalableTag<T> d;
  const auto one = Set(d, T{1});
  const Index dimension = job.row_directions.cols();
  for (Index col = 0; col < job.tile.cols(); col += Lanes(d)) {
    auto cosine = LoadU(d, &job.tile(row, col));
    auto gap = Sub(one, cosine);
    auto complement = Add(one, cosine);
    const auto near = Lt(Min(gap, complement), Set(d, kNearlyParallel<T>));
    if (!AllFalse(d, near)) {
      const T* others = job.column_panels + (col - col % kPanel<T>)*dimension + col % kPanel<T>;
      auto apart = Zero(d);
      auto together = Zero(d);
      for (Index k = 0; k < dimension; ++k) {
        const auto own = Set(d, job.row_directions(row, k));
        const auto other = LoadU(d, others + k * kPanel<T>);
        apart = MulAdd(Sub(own, other), Sub(own, other), apart);
        together = MulAdd(Add(own, other), Add(own, other), together);
      }
      const auto shorter = Mul(Set(d, T{0.5}), Min(apart, together));
      const auto longer = Sub(Set(d, T{2}), shorter);
      const auto acute = Lt(apart, together);
      gap = IfThenElse(near, IfThenElse(acute, shorter, longer), gap);
      complement = IfThenElse(near, IfThenElse(acute, longer, shorter), complement);
      cosine = IfThenElse(near, CopySign(Sub(one, shorter), cosine), cosine);
    }
    Store(cosine, d, state.cosine + col);
    Store(gap, d, state.gap + col);
    Store(complement, d, state.complement + col);
  }
}

// One layer's fields for one row point and all the column points.
template <class T>
class PairFields {
 public:
  using D = hn::ScalableTag<T>;
  using V = hn::Vec<D>;

  PairFields(const KernelMap<T>& job, Index layer, Index row)
      : others_(job.column_fields.slice(layer * kFields, kFields)), terms_(job.layers[layer]) {
    for (int field = 0; field < kFields; ++field) {
      own_[field] = job.row_fields(layer * kFields + field, row);
    }
  }

  HWY_INLINE V product(Field field, Index col) const { return Mul(own(field), other(field, col)); }
  HWY_INLINE V sum(Field field, Index col) const { return Add(own(field), other(field, col)); }
  HWY_INLINE V difference(Field field, Index col) const {
    return Sub(own(field), other(field, col));
  }
  /// The kernel of the layer's pre-activations.
  HWY_INLINE V kernel(Index col, V cosine, V tangent) const {
    return MulAdd(Set(D(), terms_.carried), tangent,
                  MulAdd(product(kReach, col), cosine, Set(D(), terms_.bias)));
  }

  HWY_INLINE V own(Field field) const { return Set(D(), own_[field]); }
  HWY_INLINE V other(Field field, Index col) const { return LoadU(D(), &others_(field, col)); }

 private:
  T own_[kFields];
  View<const T> others_;
  LayerTerms<T> terms_;
};

template <class D, class V = hn::Vec<D>>
HWY_INLINE V half_squares(D d, V a, V b) {
  return Mul(Set(d, hn::TFromD<D>{0.5}), MulAdd(a, a, Mul(b, b)));
}

template <Shape Kind, bool First, bool Residual, class T>
HWY_NOINLINE void hidden_layer(const KernelMap<T>& job, Index layer, Index row,
                               RowState<T>& state) {
  const hn::ScalableTag<T> d;
  const auto one = Set(d, T{1});
  const PairFields<T> fields(job, layer, row);
  const Index cols = job.tile.cols();
  for (Index col = 0; col < cols; col += Lanes(d)) {
    const auto input_gap = Load(d, state.gap + col);
    const auto input_tangent = First ? Zero(d) : Load(d, state.tangent + col);
    const auto kernel = fields.kernel(col, Load(d, state.cosine + col), input_tangent);

    // 1 ∓ cos θ of the pre-activations, as sums of terms that cannot cancel.
    const auto signal = fields.product(kSignal, col);
    const auto signal_step = fields.difference(kSignal, col);
    const auto gap =
        MulAdd(signal, input_gap, half_squares(d, signal_step, fields.difference(kOffset, col)));
    const auto complement = First ? MulAdd(signal, Load(d, state.complement + col),
                                           half_squares(d, signal_step, fields.sum(kOffset, col)))
                                  : Sub(Set(d, T{2}), gap);

    Passed<hn::Vec<decltype(d)>> passed;
    if constexpr (Kind == Shape::smooth) {
      const auto moments = pair_moments(d, job.dual, fields.own(kSpread),
                                        fields.other(kSpread, col), gap, Max(complement, Zero(d)));

      const auto cosine = Min(one, Mul(moments.values, fields.product(kInverse, col)));
      passed = {cosine, Sub(one, cosine), moments.slopes};
    } else {
      passed = rectify<Kind, First>(d, static_cast<T>(job.dual.leak), gap, complement,
                                    scaled_sine(d, gap, complement));
    }
    auto [output_cosine, output_gap, output_tangent] = passed;
    output_tangent = Mul(output_tangent, kernel);

    if constexpr (Residual) {
      const auto steps =
          MulAdd(fields.difference(kSkipMean, col), fields.difference(kBranchMean, col),
                 half_squares(d, fields.difference(kSkip, col), fields.difference(kBranch, col)));
      output_gap = MulAdd(fields.product(kSkip, col), input_gap,
                          MulAdd(fields.product(kBranch, col), output_gap, steps));
      output_cosine = Sub(one, output_gap);
      output_tangent = Add(output_tangent, input_tangent);
    }
    Store(output_cosine, d, state.cosine + col);
    Store(Max(output_gap, Zero(d)), d, state.gap + col);
    Store(output_tangent, d, state.tangent + col);
  }
}

template <Shape Kind, class T>
HWY_INLINE void hidden_layers(const KernelMap<T>& job, Index row, RowState<T>& state) {
  hidden_layer<Kind, true, false>(job, 0, row, state);
  for (Index layer = 1; layer + 1 < std::ssize(job.layers); ++layer) {
    if (job.layers[layer].residual) {
      hidden_layer<Kind, false, true>(job, layer, row, state);
    } else {
      hidden_layer<Kind, false, false>(job, layer, row, state);
    }
  }
}

std::pair<double, double> own_moments(const Dual& dual, double spread) {
  const hn::ScalableTag<double> d;
  const auto moments = pair_moments(d, dual, Set(d, spread), Set(d, spread), Zero(d), Set(d, 2.0));
  return {GetLane(moments.values), GetLane(moments.slopes)};
}

template <class T>
void map_kernel(const KernelMap<T>& job) {
  const hn::ScalableTag<T> d;
  const Index readout = std::ssize(job.layers) - 1;
  RowState<T> state;
  for (Index row = 0; row < job.tile.rows(); ++row) {
    start_row(job, row, state);
    if (job.dual.form != Dual::Form::relu) {
      hidden_layers<Shape::smooth>(job, row, state);
    } else if (job.dual.leak > 0) {
      hidden_layers<Shape::leaky>(job, row, state);
    } else {
      hidden_layers<Shape::relu>(job, row, state);
    }
    const PairFields<T> fields(job, readout, row);
    const View<T> out = job.tile.slice(row, 1);
    for (Index col = 0; col < out.cols(); col += Lanes(d)) {
      const auto kernel =
          fields.kernel(col, Load(d, state.cosine + col), Load(d, state.tangent + col));
      StoreU(Mul(fields.product(kSlope, col), kernel), d, &out(0, col));
    }
  }
}
TANGENTIA_BOTH_PRECISIONS(map_kernel);

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {
TANGENTIA_DISPATCH(map_kernel, KernelMap)

HWY_EXPORT(own_moments);
std::pair<double, double> own_moments(const Dual& dual, double spread) {
  return HWY_DYNAMIC_DISPATCH(own_moments)(dual, spread);
}
}  // namespace tangentia::simd
#endif
