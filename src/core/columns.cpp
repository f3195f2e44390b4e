#include "tangentia/columns.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ranges>
#include <set>
#include <string>

#include "core/numbers.hpp"

namespace tangentia {
namespace {

constexpr Index kSampledValues = 1000;
constexpr Index kMostLikelyClasses = 20;

bool is_whole(double value) { return value == std::floor(value); }

bool is_float32(double value) {
  return std::abs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value;
}

// Such as 0.1 + 0.2 - 0.3: the last few bits of numbers near 1. Tiny units have all their bits.
bool is_cancelled(double value) {
  return std::abs(value) < 64 * kEpsilon && is_whole(value * 0x1p60);
}

bool differ_by_rounding(double a, double b) {
  if (is_whole(a) && is_whole(b)) return a == b;
  if (is_cancelled(a) && is_cancelled(b)) return true;
  const double share = is_float32(a) && is_float32(b) ? 4 * kEpsilon32 : 64 * kEpsilon;
  return std::abs(a - b) <= share * std::abs(a);
}

Index significant_digits(double value) {
  std::array<char, 32> letters{};
  char* end =
      std::to_chars(letters.begin(), letters.end(), std::abs(value), std::chars_format::scientific)
          .ptr;
  return std::max<Index>(std::find(letters.begin(), end, 'e') - letters.begin() - 1, 1);
}

// Spread over the matrix, without those that are short in decimal or in binary.
Vector telling_values(MatrixView values) {
  const Index size = values.rows() * values.cols();
  Vector sample;
  for (Index i = 0; i < size; i += size / kSampledValues + 1) {
    const double value = values(i / values.cols(), (i + i / values.cols()) % values.cols());
    int exponent = 0;
    const bool counts = is_whole(value) && (std::abs(value) <= 0x1p24 || !is_float32(value));
    if (!counts && !is_whole(std::frexp(value, &exponent) * 0x1p16) &&
        significant_digits(value) > 5)
      sample.push_back(value);
  }
  return sample;
}

// Most, not all: a ridge may have been added to the diagonal afterwards.
bool are_mostly_float32(const Vector& sample) {
  return 2 * std::ranges::count_if(sample, is_float32) > std::ssize(sample);
}

}  // namespace

std::vector<Index> varying_columns(MatrixView x) {
  const auto varies = [x](Index col) {
    for (Index row = 1; row < x.rows(); ++row) {
      if (!differ_by_rounding(x(0, col), x(row, col))) return true;
    }
    return false;
  };
  return std::views::iota(Index{0}, x.cols()) | std::views::filter(varies) |
         std::ranges::to<std::vector>();
}

bool numbers_rows(std::string_view name, std::span<const double> values) {
  static constexpr std::array<std::string_view, 14> kNames{
      "id",        "ids",      "index", "idx", "row", "rowid",    "rowno",
      "rownumber", "rownames", "no",    "nr",  "obs", "unnamed0", "sampleid"};
  std::string letters;
  for (const unsigned char letter : name) {
    if (std::isalnum(letter) != 0 || letter > 127)
      letters += static_cast<char>(std::tolower(letter));
  }
  // The last word of "PassengerId" or "user_id", but not the end of "lipid" or "GRID".
  const bool ends_in_id =
      name.size() > 2 && letters.ends_with("id") &&
      (std::isalpha(static_cast<unsigned char>(name.end()[-3])) == 0 ||
       (std::islower(static_cast<unsigned char>(name.end()[-3])) != 0 && name.end()[-2] == 'I'));
  if (!ends_in_id && !std::ranges::contains(kNames, letters)) return false;
  if (!std::ranges::all_of(values, is_whole)) return false;
  Vector sorted(std::from_range, values);
  std::ranges::sort(sorted);
  return std::ranges::adjacent_find(sorted) == sorted.end();
}

Index likely_classes(std::span<const double> values) {
  const Index most = std::min(kMostLikelyClasses, std::ssize(values) / 2);
  std::set<double> distinct;
  for (const double value : values) {
    distinct.insert(value);
    if (!is_whole(value) || std::ssize(distinct) > most) return 0;
  }
  return distinct.size() > 1 ? std::ssize(distinct) : 0;
}

bool came_from_float32(MatrixView values) { return are_mostly_float32(telling_values(values)); }

double resolution_of(MatrixView values) {
  const Vector sample = telling_values(values);
  if (sample.empty()) return kEpsilon;
  if (are_mostly_float32(sample)) return kEpsilon32;
  const Index digits = std::ranges::max(sample | std::views::transform(significant_digits));
  // Float32 is written with up to nine digits.
  if (digits <= 9) return std::max(5 * std::pow(10.0, -digits), kEpsilon32);
  return digits <= 14 ? 5 * std::pow(10.0, -digits) : kEpsilon;
}

}  // namespace tangentia
