#include "backend/simd/activation.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "backend/simd/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/simd/activation.cpp"
#include <hwy/foreach_target.h>
// Both need to follow foreach_target.h.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace tangentia::simd::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Highway has no erf. It is 1 - exp(-x²) + exp(-x²) x h(x), of which no term cancels, and this is
// the Chebyshev series of h in 1 / (2 + x). Beyond x = 6, erf is 1.
template <class T>
struct ErfSeries {
  static constexpr int kTerms = std::is_same_v<T, float> ? 9 : 20;
  std::array<T, kTerms> coefficients;

  ErfSeries() {
    for (int k = 0; k < kTerms; ++k) {
      long double sum = 0;
      for (int j = 0; j < kTerms; ++j) {
        const long double angle = std::numbers::pi_v<long double> * (j + 0.5L) / kTerms;
        const long double x = 2 / (0.625L + 0.375L * std::cos(angle)) - 2;
        sum += (1 - std::exp(x * x) * std::erfc(x)) / x * std::cos(k * angle);
      }
      coefficients[k] = static_cast<T>((k > 0 ? 2 : 1) * sum / kTerms);
    }
  }
};

template <class D, class T, class V = hn::Vec<D>>
HWY_INLINE V erf_of(D d, const ErfSeries<T>& series, V z) {
  const V x = Min(Abs(z), Set(d, T{6}));
  // Twice the series' variable, which runs from 1 at x = 0 to -1 at x = 6.
  const V twice =
      Div(NegMulAdd(Set(d, T{10}), x, Set(d, T{12})), MulAdd(Set(d, T{3}), x, Set(d, T{6})));
  V next = Zero(d);
  V after = Zero(d);
  TANGENTIA_UNROLL
  for (int k = ErfSeries<T>::kTerms - 1; k > 0; --k) {
    const V current = MulAdd(twice, next, Sub(Set(d, series.coefficients[k]), after));
    after = next;
    next = current;
  }
  const V sum =
      MulAdd(Mul(Set(d, T{0.5}), twice), next, Sub(Set(d, series.coefficients[0]), after));
  const V drop = hn::Expm1(d, Neg(Mul(x, x)));
  return CopySign(MulSub(MulAdd(drop, x, x), sum, drop), z);
}

template <Activation Kind, class T>
HWY_NOINLINE void activate_as(const Activating<T> job) {
  using namespace std::numbers;
  static const ErfSeries<T> kErf;
  const hn::ScalableTag<T> d;
  const auto one = Set(d, T{1});
  const auto half = Set(d, T{0.5});
  for (Index row = 0; row < job.values.rows(); ++row) {
    for (Index col = 0; col < job.values.cols(); col += Lanes(d)) {
      const auto z = LoadU(d, &job.values(row, col));
      // Further out, every exponential here is saturated.
      const auto near = Min(Max(z, Set(d, T{-80})), Set(d, T{80}));
      auto value = z;
      auto slope = one;
      if constexpr (Kind == Activation::leaky_relu) {
        slope = IfThenElse(Gt(z, Zero(d)), one, Set(d, job.leak));
        value = Mul(slope, z);
      } else if constexpr (Kind == Activation::erf) {
        value = erf_of(d, kErf, z);
        slope = Mul(Set(d, 2 * inv_sqrtpi_v<T>), hn::Exp(d, Neg(Mul(near, near))));
      } else if constexpr (Kind == Activation::gelu) {
        const auto below = MulAdd(half, erf_of(d, kErf, Mul(z, Set(d, 1 / sqrt2_v<T>))), half);
        const auto density =
            Mul(Set(d, inv_sqrtpi_v<T> / sqrt2_v<T>), hn::Exp(d, Mul(Neg(half), Mul(near, near))));
        value = Mul(z, below);
        slope = MulAdd(near, density, below);
      } else if constexpr (Kind == Activation::sine) {
        // Highway's own reduction holds only to 39,000.
        constexpr long double kTurn = 2 * pi_v<long double>;
        const auto turns = IfThenZeroElse(Lt(Abs(z), Set(d, T{3e4})),
                                          Round(Mul(z, Set(d, static_cast<T>(1 / kTurn)))));
        const auto angle = NegMulAdd(turns, Set(d, static_cast<T>(kTurn - static_cast<T>(kTurn))),
                                     NegMulAdd(turns, Set(d, static_cast<T>(kTurn)), z));
        value = hn::Sin(d, angle);
        slope = hn::Cos(d, angle);
      } else if constexpr (Kind == Activation::tanh) {
        value = hn::Tanh(d, z);
        slope = NegMulAdd(value, value, one);
      } else {
        value = Div(one, Add(one, hn::Exp(d, Neg(near))));
        slope = NegMulAdd(value, value, value);
      }
      if constexpr (Kind == Activation::silu) {
        slope = MulAdd(near, slope, value);
        value = Mul(Max(z, near), value);
      }
      StoreU(value, d, &job.values(row, col));
      StoreU(slope, d, &job.derivatives(row, col));
    }
  }
}

template <class T>
void activate(const Activating<T>& job) {
  using enum Activation;
  switch (job.activation) {
    case relu:
    case leaky_relu: return activate_as<leaky_relu>(job);
    case erf: return activate_as<erf>(job);
    case gelu: return activate_as<gelu>(job);
    case sine: return activate_as<sine>(job);
    case tanh: return activate_as<tanh>(job);
    case sigmoid: return activate_as<sigmoid>(job);
    case silu: return activate_as<silu>(job);
  }
}
TANGENTIA_BOTH_PRECISIONS(activate);

}  // namespace tangentia::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tangentia::simd {
TANGENTIA_DISPATCH(activate, Activating)
}  // namespace tangentia::simd
#endif
