// The Gaussian means of the activations. It is included once for each instruction set.

#if defined(TANGENTIA_DUAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TANGENTIA_DUAL_INL
#undef TANGENTIA_DUAL_INL
#else
#define TANGENTIA_DUAL_INL
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <array>
#include <cmath>
#include <numbers>

#include "backend/simd/dispatch.hpp"
#include "backend/simd/dual.hpp"

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

enum class Shape { relu, leaky, smooth };

// θ / sin θ as a polynomial in 1 - cos θ on [0, 1]: 1, then a Chebyshev fit of the rest that is
// good to 6e-8 and 2e-16. Unlike acos it keeps the digits of small angles, and it shares its one
// square root with sin θ.
template <class T>
constexpr auto angle_coefficients() {
  if constexpr (std::is_same_v<T, float>) {
    return std::array{1.0F,          0.333333364F,   0.133328436F,  0.0572714832F,  0.0241140989F,
                      0.0178409227F, -0.0116120732F, 0.0282145883F, -0.0199459573F, 0.00825140588F};
  } else {
    return std::array{1.0,
                      0.33333333333333326,
                      0.13333333333339686,
                      0.0571428571344336,
                      0.02539682583909579,
                      0.011543999293819312,
                      0.005328212085949257,
                      0.002484086178516047,
                      0.0011882766077472987,
                      0.0004500346151530436,
                      0.0007097087219176231,
                      -0.0013235381522544642,
                      0.0036827067747519627,
                      -0.006954063617292926,
                      0.010387597214364988,
                      -0.01176820386280016,
                      0.010042083210580845,
                      -0.0062320234185202494,
                      0.002670154557265232,
                      -0.0007079495375970412,
                      8.889648303618414e-05};
  }
}

// Horner's rule in four independent chains, since one would be bound by latency.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V angle_over_sine(D d, V gap) {
  constexpr auto kCoefficients = angle_coefficients<hn::TFromD<D>>();
  constexpr int kLast = kCoefficients.size() - 1;
  const V second = Mul(gap, gap);
  const V fourth = Mul(second, second);
  V chains[4];
  TANGENTIA_UNROLL
  for (int i = kLast; i >= 0; --i) {
    const V coefficient = Set(d, kCoefficients[i]);
    chains[i % 4] = i > kLast - 4 ? coefficient : MulAdd(chains[i % 4], fourth, coefficient);
  }
  return MulAdd(MulAdd(chains[3], gap, chains[2]), second, MulAdd(chains[1], gap, chains[0]));
}

// What an activation makes of a pair: the correlation of its outputs, and the mean product of its
// slopes.
template <class V>
struct Passed {
  V cosine;
  V gap;
  V slopes;
};

// sin θ / π.
template <class D, class V = hn::Vec<D>>
HWY_INLINE V scaled_sine(D d, V gap, V complement) {
  return Mul(Sqrt(Mul(gap, complement)), Set(d, std::numbers::inv_pi_v<hn::TFromD<D>>));
}

// Only the first layer and a leak can meet obtuse angles.
template <Shape Kind, bool First, class D, class T, class V>
HWY_INLINE Passed<V> rectify(D d, T leak, V gap, V complement, V sine) {
  constexpr bool kObtuse = First || Kind == Shape::leaky;
  const auto one = Set(d, T{1});
  // Over π, as the sine is.
  auto angle = Mul(sine, angle_over_sine(d, kObtuse ? Min(gap, complement) : gap));
  auto kappa0 = Sub(one, angle);
  if constexpr (kObtuse) {
    const auto obtuse = Gt(gap, complement);
    const auto acute_angle = angle;
    angle = IfThenElse(obtuse, kappa0, acute_angle);
    kappa0 = IfThenElse(obtuse, acute_angle, kappa0);
  }
  const auto cosine = Sub(one, gap);
  const auto excess = NegMulAdd(angle, cosine, sine);
  const auto both_on = Mul(Set(d, T{0.5}), kappa0);
  if constexpr (Kind == Shape::relu)
    return {MulAdd(kappa0, cosine, sine), Sub(gap, excess), both_on};

  const auto kinked = Mul(Set(d, kinked_share(leak)), excess);
  return {Add(cosine, kinked), Sub(gap, kinked),
          MulAdd(Set(d, (1 - leak) * (1 - leak)), both_on, Set(d, leak))};
}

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
