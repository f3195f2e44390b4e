#include "workflow/digits.hpp"

#include "core/words.hpp"

namespace tangentia::workflow {
namespace {

std::string written(const Backed& value) {
  return std::format("{:.{}f}e{:+03}", value.number.mantissa, value.digits - 1,
                     value.number.exponent);
}

}  // namespace

Backed backed(Wide value, Wide error, int most_digits) {
  Backed result{value.decimal(), most_digits};
  auto& [mantissa, exponent] = result.number;
  if (error > 0) {
    result.digits =
        static_cast<int>(std::clamp<Index>(exponent - error.decimal().exponent, 1, most_digits));
  }
  const double unit = std::pow(10.0, result.digits - 1);
  mantissa = std::round(mantissa * unit) / unit;
  if (std::abs(mantissa) >= 10) {
    mantissa /= 10;
    ++exponent;
  }
  return result;
}

std::string shown(const SphereEigenvalue& eigenvalue, int most_digits) {
  if (eigenvalue.error == 0) return "0";
  if (eigenvalue.is_resolved())
    return written(backed(eigenvalue.value, eigenvalue.error, most_digits));
  return "<" + written(backed((eigenvalue.value.abs() + eigenvalue.error) * 1.5, 0, 1));
}

std::string shown_count(Wide count) {
  return count < 1e12 ? with_commas(std::llround(count.to_double())) : written(backed(count, 0, 3));
}

std::string shown_steps(const std::optional<Wide>& steps, const SphereEigenvalue& eigenvalue) {
  if (steps) return shown_count(*steps);
  if (eigenvalue.value == 0 && eigenvalue.is_resolved()) return "never";
  return eigenvalue.is_resolved() ? "unstable" : "unknown";
}

Count steps_count(const std::optional<Wide>& steps, const SphereEigenvalue& eigenvalue) {
  if (steps) return {steps->to_double()};
  return {eigenvalue.is_resolved() ? HUGE_VAL : NAN};
}

}  // namespace tangentia::workflow
