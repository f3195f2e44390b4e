// The Gaussian means of the smooth activations. It is included once for each instruction set.

#if defined(TANGENTIA_DUAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANGENTIA_DUAL_INL
#undef TANGENTIA_DUAL_INL
#else
#define TANGENTIA_DUAL_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cmath>
#include <numbers>

#include "backend/simd/dual.hpp"

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// E[φ(u) φ(v)] and E[φ'(u) φ'(v)].
template <class V>
struct Moments {
  V values;
  V slopes;
};

/// A normal variable of variance q beside independent noise of variance 1 / sharpness.
template <class V>
struct Blurred {
  V noise;   ///< The noise's share of the whole variance.
  V signal;  ///< The root of the variable's share.
  V gain;    ///< One over the whole standard deviation.
};

template <class D, class V = hn::Vec<D>>
HWY_INLINE Blurred<V> blurred(D d, V spread, double sharpness) {
  const V factor = Set(d, static_cast<hn::TFromD<D>>(sharpness));
  const V noise = Div(Set(d, 1), MulAdd(Mul(factor, spread), spread, Set(d, 1)));
  const V gain = Sqrt(Mul(factor, noise));
  return {noise, Mul(gain, spread), gain};
}

/// The correlation ρ of two blurred variables, its arcsine, and 1 - ρ² without cancellation.
template <class V>
struct Overlap {
  V correlation;
  V arcsine;
  V rest;
};

template <class D, class V = hn::Vec<D>>
HWY_INLINE Overlap<V> overlap(D d, const Blurred<V>& a, const Blurred<V>& b, V cosine,
                              V sine_squared) {
  const V signal = Min(Mul(a.signal, b.signal), Set(d, 1));
  const V correlation = Mul(signal, cosine);
  return {correlation, hn::Asin(d, correlation),
          MulAdd(Mul(signal, signal), sine_squared,
                 NegMulAdd(a.noise, b.noise, Add(a.noise, b.noise)))};
}

template <class D, class V = hn::Vec<D>>
HWY_INLINE Moments<V> erf_moments(D d, const Dual& dual, V first, V second, V cosine,
                                  V sine_squared) {
  using T = hn::TFromD<D>;
  Blurred<V> others[Dual::kMostErfs];
  for (std::size_t j = 0; j < dual.erfs.size(); ++j)
    others[j] = blurred(d, second, dual.erfs[j].sharpness);
  Moments<V> sums{Set(d, static_cast<T>(dual.level * dual.level)), Zero(d)};
  for (const Dual::Erf& term : dual.erfs) {
    const Blurred<V> own = blurred(d, first, term.sharpness);
    for (std::size_t j = 0; j < dual.erfs.size(); ++j) {
      const V weight =
          Set(d, static_cast<T>(2 * std::numbers::inv_pi * term.weight * dual.erfs[j].weight));
      const Overlap<V> pair = overlap(d, own, others[j], cosine, sine_squared);
      sums.values = MulAdd(weight, pair.arcsine, sums.values);
      sums.slopes =
          MulAdd(weight, Div(Mul(own.gain, others[j].gain), Sqrt(pair.rest)), sums.slopes);
    }
  }
  return sums;
}

template <class D, class V = hn::Vec<D>>
HWY_INLINE Moments<V> gelu_moments(D d, V first, V second, V cosine, V sine_squared) {
  using T = hn::TFromD<D>;
  const Blurred<V> a = blurred(d, first, 1);
  const Blurred<V> b = blurred(d, second, 1);
  const auto [correlation, arcsine, rest] = overlap(d, a, b, cosine, sine_squared);
  const V turn = Set(d, std::numbers::inv_pi_v<T> / 2);
  const V both_on = MulAdd(turn, arcsine, Set(d, T{0.25}));
  const V density = Div(turn, Sqrt(rest));
  const V size = Mul(first, second);
  const V spread = MulAdd(Mul(size, size), rest, Mul(correlation, correlation));
  const V noise = Add(Add(a.noise, b.noise), Div(Mul(a.noise, b.noise), rest));
  return {MulAdd(Mul(size, cosine), both_on, Mul(Mul(spread, density), Mul(a.gain, b.gain))),
          MulAdd(Mul(correlation, density), noise, both_on)};
}

/// Each term is a GELU of a multiple of z.
template <class D, class V = hn::Vec<D>>
HWY_INLINE Moments<V> gated_moments(D d, const Dual& dual, V first, V second, V cosine,
                                    V sine_squared) {
  using T = hn::TFromD<D>;
  Moments<V> sums{Zero(d), Zero(d)};
  for (const Dual::Erf& own : dual.erfs) {
    for (const Dual::Erf& other : dual.erfs) {
      const double a = std::sqrt(own.sharpness);
      const double b = std::sqrt(other.sharpness);
      const double weight = 4 * own.weight * other.weight;
      const auto [values, slopes] =
          gelu_moments(d, Mul(first, Set(d, static_cast<T>(a))),
                       Mul(second, Set(d, static_cast<T>(b))), cosine, sine_squared);
      sums.values = MulAdd(Set(d, static_cast<T>(weight / (a * b))), values, sums.values);
      sums.slopes = MulAdd(Set(d, static_cast<T>(weight)), slopes, sums.slopes);
    }
  }
  return sums;
}

/// `nearest` is 1 - |cosine|.
template <class D, class V = hn::Vec<D>>
HWY_INLINE Moments<V> sine_moments(D d, V first, V second, V cosine, V nearest) {
  const V half = Set(d, hn::TFromD<D>{0.5});
  const V size = Mul(first, second);
  const V step = Sub(first, second);
  const V larger =
      hn::Exp(d, Neg(Min(MulAdd(size, nearest, Mul(half, Mul(step, step))), Set(d, 1000))));
  const V change =
      Mul(half, hn::Expm1(d, Max(Mul(Set(d, -2), Mul(size, Abs(cosine))), Set(d, -80))));
  return {CopySign(Mul(larger, change), cosine), MulAdd(larger, change, larger)};
}

/// For normal u and v with these standard deviations, whose correlation c is 1 - gap and
/// complement - 1.
template <class D, class V = hn::Vec<D>>
HWY_NOINLINE Moments<V> pair_moments(D d, const Dual& dual, V first, V second, V gap,
                                     V complement) {
  const V cosine = Max(Sub(Set(d, 1), gap), Set(d, -1));
  if (dual.form == Dual::Form::sine)
    return sine_moments(d, first, second, cosine, Min(gap, complement));
  if (dual.form == Dual::Form::gelu)
    return gated_moments(d, dual, first, second, cosine, Mul(gap, complement));
  return erf_moments(d, dual, first, second, cosine, Mul(gap, complement));
}

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
