#include "io/one_hot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <utility>

#include "backend/cpu/parallel.hpp"
#include "core/numbers.hpp"
#include "core/words.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

// Numbers sort by value, so that class 10 follows class 9.
bool comes_before(const std::string& a, const std::string& b) {
  const auto key = [](const std::string& word) {
    return std::pair(parse_number(word).value_or(HUGE_VAL), std::string_view(word));
  };
  return key(a) < key(b);
}

}  // namespace

void to_classes(Column& column) {
  if (!column.words.empty()) return;
  std::map<double, double> positions;
  for (double& value : column.values) {
    if (std::isnan(value)) continue;
    const auto [entry, is_new] = positions.try_emplace(value, positions.size());
    if (is_new) column.words.push_back(number_text(value));
    value = entry->second;
  }
}

bool is_free_text(const Column& column) {
  return is_free_text(std::ssize(column.words), std::ssize(column.values));
}

void check_spellings(const Column& column) {
  std::map<std::string, std::string> spellings;
  for (const std::string& word : column.words) {
    const auto [entry, is_new] = spellings.try_emplace(folded(word), word);
    if (!is_new) {
      refuse("column {} has both {} and {}; spell them alike, or pass --exact-text if they differ",
             column.title, quote(entry->second), quote(word));
    }
  }
}

Coding coding_of(const Column& column, std::span<const Index> rows) {
  Coding coding{.title = column.title, .unit = column.unit};
  if (column.words.empty()) return coding;
  std::vector<bool> seen(column.words.size());
  for (const Index row : rows) seen[static_cast<std::size_t>(column.values[row])] = true;
  for (std::size_t i = 0; i < seen.size(); ++i) {
    if (seen[i]) coding.categories.push_back(column.words[i]);
  }
  std::ranges::sort(coding.categories, comes_before);
  return coding;
}

Matrix encode(std::span<const Column> columns, std::span<const Coding> codings,
              std::span<const Index> rows, int threads) {
  // For each column, where each of its words goes; or, for numbers, the one place.
  std::vector<std::vector<Index>> places(columns.size());
  Index width = 0;
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const std::vector<std::string>& categories = codings[c].categories;
    const auto kind = [](bool text, Unit unit) {
      return text ? "text"
                  : std::array{"numbers", "ISO dates", "times of day"}[std::to_underlying(unit)];
    };
    const std::string_view own = kind(!columns[c].words.empty(), columns[c].unit);
    if (const std::string_view theirs = kind(!categories.empty(), codings[c].unit); own != theirs)
      refuse("column {} has {}, but the training file's has {}", columns[c].title, own, theirs);
    for (const std::string& word : columns[c].words) {
      const auto found = std::ranges::lower_bound(categories, word, comes_before);
      const bool known = found != categories.end() && *found == word;
      places[c].push_back(known ? width + (found - categories.begin()) : -1);
    }
    for (const Index row : std::ranges::contains(places[c], -1) ? rows : rows.first(0)) {
      const auto word = static_cast<std::size_t>(columns[c].values[row]);
      if (places[c][word] >= 0) continue;
      refuse("column {} has the value {}, which the training data lacks", columns[c].title,
             quote(columns[c].words[word]));
    }
    if (categories.empty()) places[c].push_back(width);
    width += std::max<Index>(1, std::ssize(categories));
  }

  // So many rows stay in the cache while the columns pass by.
  constexpr Index kBlockRows = 256;
  Matrix matrix = Matrix::uninitialized(std::ssize(rows), width);
  parallel_for(ceil_div(matrix.rows(), kBlockRows), threads, [&](Index block, int /*worker*/) {
    const Index first = block * kBlockRows;
    const Index end = std::min(first + kBlockRows, matrix.rows());
    std::fill_n(matrix.data() + first * width, (end - first) * width, 0.0);
    for (const auto [column, own] : std::views::zip(columns, places)) {
      for (Index i = first; i < end; ++i) {
        const double value = column.values[rows[i]];
        if (column.words.empty()) {
          matrix(i, own[0]) = value;
        } else {
          matrix(i, own[static_cast<std::size_t>(value)]) = 1;
        }
      }
    }
  });
  return matrix;
}

Matrix one_hot(std::span<const double> values) {
  Column column{.values = {values.begin(), values.end()}};
  to_classes(column);
  if (std::ssize(column.words) > kMaxClasses) {
    refuse("the target has {} distinct values, too many to be classes", column.words.size());
  }
  const auto rows = std::ranges::to<std::vector>(std::views::iota(Index{0}, std::ssize(values)));
  const Coding coding = coding_of(column, rows);
  return encode({&column, 1}, {&coding, 1}, rows, 1);
}

}  // namespace tangentia::io
