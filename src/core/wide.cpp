#include "tangentia/wide.hpp"

#include <algorithm>
#include <numbers>

namespace tangentia {
namespace {

constexpr long double kLn2 = std::numbers::ln2_v<long double>;
constexpr long double kLog10Of2 = kLn2 / std::numbers::ln10_v<long double>;

double shifted(double value, Index exponent) {
  return std::ldexp(value, static_cast<int>(std::clamp<Index>(exponent, -4096, 4096)));
}

}  // namespace

Wide Wide::from_long(long double value) {
  int exponent = 0;
  const auto fraction = static_cast<double>(std::frexp(value, &exponent));
  return {fraction, exponent};
}

Wide Wide::exp(long double logarithm) {
  const long double exponent = std::floor(logarithm / kLn2);
  return {static_cast<double>(std::exp(logarithm - exponent * kLn2)), static_cast<Index>(exponent)};
}

Wide::Decimal Wide::decimal() const {
  if (fraction_ == 0) return {};
  const long double power = kLog10Of2 * static_cast<long double>(exponent_);
  auto exponent = static_cast<Index>(std::floor(power));
  // In extended precision, pow takes several times as long as exp.
  long double mantissa = fraction_ * std::exp((power - static_cast<long double>(exponent)) *
                                              std::numbers::ln10_v<long double>);
  if (std::abs(static_cast<double>(mantissa)) < 1) {
    mantissa *= 10;
    --exponent;
  }
  return {static_cast<double>(mantissa), exponent};
}

double Wide::to_double() const { return shifted(fraction_, exponent_); }

double Wide::log10() const {
  return static_cast<double>(std::log10(std::abs(2.0L * fraction_)) +
                             kLog10Of2 * static_cast<long double>(exponent_ - 1));
}

Wide Wide::sqrt() const { return {std::sqrt(shifted(fraction_, exponent_ % 2)), exponent_ / 2}; }

Wide operator+(Wide a, Wide b) {
  if (a.fraction_ == 0 || (b.fraction_ != 0 && b.exponent_ > a.exponent_)) std::swap(a, b);
  return {a.fraction_ + shifted(b.fraction_, b.exponent_ - a.exponent_), a.exponent_};
}

}  // namespace tangentia
