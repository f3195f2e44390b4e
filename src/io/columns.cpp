#include "io/columns.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "base/parallel.hpp"
#include "io/errors.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

constexpr Index kNone = -1;
constexpr Index kNamesListed = 30;

std::optional<Index> find_column(const std::vector<std::string>& names, std::string_view name) {
  const std::string loose = folded(name);
  for (const bool exactly : {true, false}) {
    std::vector<Index> matches;
    for (Index col = 0; col < std::ssize(names); ++col) {
      if (exactly ? names[col] == name : folded(names[col]) == loose) matches.push_back(col);
    }
    if (matches.size() > 1) {
      refuse("columns {} and {} are both named {}; choose one by its position", matches[0] + 1,
             matches[1] + 1, quote(name));
    }
    if (!matches.empty()) return matches[0];
  }
  const std::optional<Index> position = parse_whole_number(name);
  if (position && *position >= 1 && *position <= std::ssize(names)) return *position - 1;
  return std::nullopt;
}

// What the cells of one column look like. Rows are those of the first such cell.
struct Survey {
  Index numbers = 0;
  Index words = 0;
  Index word_row = kNone;
  Index point_row = kNone;      // A number only with a decimal point.
  Index comma_row = kNone;      // A number only with a decimal comma.
  Index ambiguous_row = kNone;  // Such as 1,234.
};

void remember(Index& first, Index row) {
  if (first == kNone) first = row;
}

// Returns the cell's value with a decimal point, if it has one, and otherwise NaN.
double survey_cell(std::string_view cell, Index row, Survey& survey) {
  std::optional<double> with_point = parse_number(cell);
  if (with_point && std::isnan(*with_point)) return NAN;
  if (with_point && (survey.point_row != kNone || cell.find('.') == std::string_view::npos)) {
    ++survey.numbers;
    return *with_point;
  }
  if (is_missing(cell)) return NAN;
  if (!with_point) with_point = parse_number(cell, '.');
  const std::optional<double> with_comma = parse_number(cell, ',');
  ++(with_point || with_comma ? survey.numbers : survey.words);
  if (!with_point) remember(with_comma ? survey.comma_row : survey.word_row, row);
  if (with_point && !with_comma) remember(survey.point_row, row);
  if (with_point && with_comma != with_point && cell.find(',') != std::string_view::npos) {
    remember(survey.ambiguous_row, row);
  }
  return with_point.value_or(NAN);
}

class ColumnReader {
 public:
  ColumnReader(const Table& table, Index col) : table_(table), col_(col) {
    column_.title = column_title(table.names(), col);
    column_.values.resize(table.rows());
  }

  void survey(Index first_row, Index end_row) {
    for (Index row = first_row; row < end_row; ++row) {
      column_.values[row] = survey_cell(table_.cell(row, col_), row, survey_);
    }
  }

  [[nodiscard]] bool shows(char mark) const {
    return survey_.words == 0 && (mark == '.' ? survey_.point_row : survey_.comma_row) != kNone;
  }

  // Codes such as "1", "2", "3+" are a few words among numbers, as a typing slip is. Only where
  // words are at least as common is the column taken for text.
  [[nodiscard]] bool is_text(bool allowed) const {
    return survey_.words > 0 && (allowed || survey_.words >= survey_.numbers);
  }

  Column take_words() {
    std::unordered_map<std::string_view, double> by_spelling;
    std::map<std::string, double> by_word;
    for (Index row = 0; row < table_.rows(); ++row) {
      const std::string_view cell = table_.cell(row, col_);
      const auto [entry, is_new] = by_spelling.try_emplace(cell, NAN);
      if (is_new && !is_missing(cell)) {
        const std::optional<std::string> word = composed(cell);
        if (!word) fail(row, "is not UTF-8 text; save the file as UTF-8");
        const auto [known, added] = by_word.try_emplace(*word, by_word.size());
        if (added) column_.words.push_back(*word);
        entry->second = known->second;
      }
      column_.values[row] = entry->second;
    }
    return std::move(column_);
  }

  /// The mark that this column's cells, or else those of the whole table, call for.
  [[nodiscard]] char decimal_mark(std::optional<char> table_mark) const {
    if (shows('.') != shows(',')) return shows('.') ? '.' : ',';
    if (shows('.')) {
      fail(std::max(survey_.point_row, survey_.comma_row),
           "does not have the decimal mark of the cells above it; use one mark throughout");
    }
    if (!table_mark && survey_.ambiguous_row != kNone && survey_.words == 0) {
      fail(
          survey_.ambiguous_row,
          "may have a decimal comma or a thousands comma; pass --decimal comma or --decimal point");
    }
    return table_mark.value_or('.');
  }

  Column take_numbers(char mark) {
    if (survey_.words > 0) {
      fail(survey_.word_row,
           "is not a number, unlike most of its column; mend it, empty it and pass --drop-missing, "
           "or leave the column out with --ignore");
    }
    for (Index row = 0; row < table_.rows(); ++row) {
      double& value = column_.values[row];
      if ((mark == ',' || std::isnan(value)) && !is_missing(table_.cell(row, col_))) {
        const std::optional<double> parsed = parse_number(table_.cell(row, col_), mark);
        if (!parsed) fail(row, "is not a number with the mark that --decimal gives");
        value = *parsed;
      }
      if (std::isinf(value))
        fail(row, "is not finite; mend it, or empty it and pass --drop-missing");
    }
    return std::move(column_);
  }

 private:
  [[noreturn]] void fail(Index row, std::string_view reason) const {
    refuse("line {}, column {}: {} {}", table_.line(row), column_.title,
           quote(table_.cell(row, col_)), reason);
  }

  const Table& table_;
  Index col_;
  Column column_;
  Survey survey_;
};

}  // namespace

std::string column_title(const std::vector<std::string>& names, Index col) {
  return names[col].empty() ? std::to_string(col + 1) : quote(names[col]);
}

std::vector<Index> find_columns(const std::vector<std::string>& names,
                                const std::vector<std::string>& items, std::string_view flag) {
  std::vector<Index> cols;
  for (const std::string& item : items) {
    const bool whole = item.find(',') != std::string::npos && find_column(names, item);
    for (const auto name : whole ? std::vector<std::string_view>{item} : split(item, ",")) {
      const std::optional<Index> col = find_column(names, trim(name));
      if (!col) {
        std::vector<std::string> titles;
        for (Index i = 0; i < std::min(std::ssize(names), kNamesListed); ++i) {
          titles.push_back(column_title(names, i));
        }
        refuse("{}: there is no column {}; give a name or a position from 1 to {}: {}", flag,
               quote(name), names.size(), joined(titles, ", "));
      }
      if (std::ranges::find(cols, *col) == cols.end()) cols.push_back(*col);
    }
  }
  return cols;
}

std::vector<Column> read_columns(const Table& table, std::span<const Index> chosen,
                                 std::optional<char> decimal, const std::vector<bool>& text_allowed,
                                 int threads, Notes& notes) {
  // The cells are stored by row, so the columns advance together through a few rows at a time.
  constexpr Index kBlockRows = 16;
  std::vector<ColumnReader> readers;
  for (const Index col : chosen) readers.emplace_back(table, col);
  const Index groups = std::min<Index>(worker_count(threads), std::ssize(readers));
  parallel_for(groups, threads, [&](Index group, int /*worker*/) {
    const Index end = (group + 1) * std::ssize(readers) / groups;
    for (Index row = 0; row < table.rows(); row += kBlockRows) {
      for (Index i = group * std::ssize(readers) / groups; i < end; ++i)
        readers[i].survey(row, std::min(row + kBlockRows, table.rows()));
    }
  });
  const auto shown = [&](char mark) {
    return std::ranges::any_of(readers, [&](const auto& reader) { return reader.shows(mark); });
  };
  std::optional<char> table_mark;
  if (shown('.') != shown(',')) table_mark = shown('.') ? '.' : ',';
  if (!decimal && shown(',')) notes.emplace_back("Numbers are read with decimal commas.");

  std::vector<Column> columns;
  for (std::size_t i = 0; i < readers.size(); ++i) {
    ColumnReader& reader = readers[i];
    columns.push_back(
        reader.is_text(text_allowed[i])
            ? reader.take_words()
            : reader.take_numbers(decimal ? *decimal : reader.decimal_mark(table_mark)));
  }
  return columns;
}

}  // namespace tangentia::io
