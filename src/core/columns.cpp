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

// Also in the fewest digits that name it, as data frames write it.
bool may_be_float32(double value) {
  if (std::abs(value) > std::numeric_limits<float>::max()) return false;
  std::array<char, 32> letters{};
  const char* end = std::to_chars(letters.begin(), letters.end(), static_cast<float>(value)).ptr;
  double written = 0;
  std::from_chars(letters.begin(), end, written);
  return written == value || is_float32(value);
}

bool differ_by_rounding(double a, double b) {
  if (a == b || (is_whole(a) && is_whole(b))) return a == b;
  const double share = std::abs(a - b) / std::abs(a);
  return share <= 64 * kEpsilon ||
         (share <= 4 * kEpsilon32 && may_be_float32(a) && may_be_float32(b));
}

// Such as 0.1 + 0.2 - 0.3 or sin kπ: what cancelling leaves of numbers like those beside it. A
// quantity in tiny units has one sign.
bool is_cancelled(MatrixView x, Index col, double beside) {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;
  for (Index row = 0; row < x.rows(); ++row) {
    least = std::min(least, x(row, col));
    most = std::max(most, x(row, col));
    if (std::abs(x(row, col)) > 1e-13 * std::min(beside, 1.0)) return false;
  }
  return least <= 0 && most >= 0;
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
  double beside = 0;
  for (Index row = 0; row < std::min<Index>(x.rows(), 10); ++row) {
    for (const double value : x.row(row)) beside = std::max(beside, std::abs(value));
  }
  const auto varies = [&](Index col) {
    if (is_cancelled(x, col, beside)) return false;
    for (Index row = 1; row < x.rows(); ++row) {
      if (!differ_by_rounding(x(0, col), x(row, col))) return true;
    }
    return false;
  };
  return std::views::iota(Index{0}, x.cols()) | std::views::filter(varies) |
         std::ranges::to<std::vector>();
}

bool numbers_rows(std::string_view name, std::span<const double> values) {
  static constexpr std::string_view kNames[] = {
      "id",       "ids", "idx",      "index",     "level0", "no",     "nr",
      "obs",      "row", "rowid",    "rownames",  "rowno",  "rownum", "rownumber",
      "sampleid", "sno", "unnamed0", "unnamed01", "userid"};
  // In capitals it is nitric oxide.
  if (name == "NO") return false;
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
  return 10 * std::ranges::unique(sorted).size() <= sorted.size();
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
