#pragma once

#include <cmath>
#include <compare>

#include "tangentia/matrix.hpp"

namespace tangentia {

/// A finite real number with a double's digits and an exponent that does not overflow. Eigenvalues
/// on spheres reach 1e-3000, where even their logarithm would lose four digits.
class Wide {
 public:
  Wide(double value = 0) : Wide(value, 0) {}
  [[nodiscard]] static Wide from_long(long double value);
  [[nodiscard]] static Wide exp(long double logarithm);

  /// mantissa · 10^exponent, with 1 ≤ |mantissa| < 10, or both zero.
  struct Decimal {
    double mantissa = 0;
    Index exponent = 0;
  };
  [[nodiscard]] Decimal decimal() const;
  /// 0 or infinite outside the range of a double.
  [[nodiscard]] double to_double() const;
  /// Of the absolute value.
  [[nodiscard]] double log10() const;
  [[nodiscard]] Wide abs() const { return {std::abs(fraction_), exponent_}; }
  [[nodiscard]] Wide sqrt() const;

  friend Wide operator*(Wide a, Wide b) {
    return {a.fraction_ * b.fraction_, a.exponent_ + b.exponent_};
  }
  friend Wide operator/(Wide a, Wide b) {
    return {a.fraction_ / b.fraction_, a.exponent_ - b.exponent_};
  }
  friend Wide operator+(Wide a, Wide b);
  friend bool operator==(Wide a, Wide b) = default;
  friend std::partial_ordering operator<=>(Wide a, Wide b) { return (a + b * -1).fraction_ <=> 0; }

 private:
  Wide(double fraction, Index exponent) {
    int shift = 0;
    fraction_ = std::frexp(fraction, &shift);
    exponent_ = fraction == 0 ? 0 : exponent + shift;
  }

  double fraction_;
  Index exponent_;  ///< Of two.
};

}  // namespace tangentia
