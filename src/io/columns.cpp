#include "io/columns.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <ranges>
#include <unordered_map>

#include "backend/cpu/parallel.hpp"
#include "core/words.hpp"
#include "io/dates.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

constexpr Index kNone = -1;
constexpr Index kNamesListed = 30;
constexpr Index kMaxCategories = 32;
// In a table of a few rows every value may be new, so this many are always categories.
constexpr Index kFewCategories = 4;

std::optional<Index> find_column(const std::vector<std::string>& names, std::string_view name) {
  if (const std::optional<Index> named = find_named(names, name)) return named;
  const std::optional<Index> position = parse_whole_number(name);
  if (position && *position >= 1 && *position <= std::ssize(names)) return *position - 1;
  return std::nullopt;
}

// What the cells of one column look like. Rows are those of the first such cell.
struct Survey {
  Index numbers = 0;
  Index words = 0;
  Index word_row = kNone;
  Index point_row = kNone;       // A number only with a decimal point.
  Index comma_row = kNone;       // A number only with a decimal comma.
  Index open_comma_row = kNone;  // Such as 1,234.
  Index open_point_row = kNone;  // Such as 1.234.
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
  if (with_point && with_comma && with_comma != with_point)
    remember(cell.contains(',') ? survey.open_comma_row : survey.open_point_row, row);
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

  [[nodiscard]] bool has_open_points() const {
    return survey_.words == 0 && survey_.open_point_row != kNone;
  }

  [[nodiscard]] bool is_text(Role role) const {
    if (role == Role::categories) return true;
    return survey_.words > 0 && (role == Role::classes || survey_.words >= survey_.numbers ||
                                 (role == Role::feature && has_codes()));
  }

  /// Nothing unless every cell is a date or is missing.
  std::optional<Column> take_dates(Role role) {
    if (survey_.words == 0 || survey_.numbers > 0 || role >= Role::classes) return std::nullopt;
    Unit unit = Unit::time;
    for (Index row = 0; row < table_.rows(); ++row) {
      const std::string_view cell = table_.cell(row, col_);
      const std::optional<double> days = is_missing(cell) ? NAN : parse_date(cell);
      if (!days) return std::nullopt;
      column_.values[row] = *days;
      if (!is_missing(cell) && cell.contains('-')) unit = Unit::date;
    }
    // A few such as "1:10" and "1:20" may as well be ratios.
    if (unit == Unit::time && role != Role::numbers && counts_of_few()) return std::nullopt;
    column_.unit = unit;
    return std::move(column_);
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
  [[nodiscard]] char decimal_mark(std::optional<char> table_mark, bool points_may_group) const {
    if (shows('.') != shows(',')) return shows('.') ? '.' : ',';
    if (shows('.')) {
      fail(std::max(survey_.point_row, survey_.comma_row),
           "does not have the decimal mark of the cells above it; use one mark throughout");
    }
    const Index open =
        std::max(survey_.open_comma_row, points_may_group ? survey_.open_point_row : kNone);
    if (!table_mark && open != kNone && survey_.words == 0)
      fail(open, "may have decimals or thousands; pass --decimal comma or --decimal point");
    return table_mark.value_or('.');
  }

  Column take_numbers(char mark) {
    if (survey_.words > 0) {
      fail(survey_.word_row,
           "is not a number, unlike most of its column; mend it, empty it and pass --drop-missing, "
           "or leave the column out with --ignore (a label may be --classes)");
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
  // Words among few numbers, such as "5more", that are too common to be a typing slip. Those
  // without a digit may also mark a missing value, so they must be commoner still.
  [[nodiscard]] bool has_codes() const {
    const auto counts = counts_of_few();
    return counts && std::ranges::all_of(*counts, [&](const auto& entry) {
             const auto [cell, count] = entry;
             if (is_number(cell)) return true;
             const std::string word = folded(cell);
             if (count < 2 || cell == table_.names()[col_] || cell[0] == '#' || word == "none" ||
                 word == "missing" || word == "unknown")
               return false;
             return std::ranges::any_of(cell, is_digit) ||
                    (5 * count >= table_.rows() &&
                     std::isalpha(static_cast<unsigned char>(cell[0])) != 0);
           });
  }

  // How often each cell occurs, if they are few enough to be categories.
  [[nodiscard]] std::optional<std::map<std::string_view, Index>> counts_of_few() const {
    std::map<std::string_view, Index> counts;
    for (Index row = 0; row < table_.rows(); ++row) {
      if (!is_missing(table_.cell(row, col_))) ++counts[table_.cell(row, col_)];
      if (is_free_text(std::ssize(counts), table_.rows())) return std::nullopt;
    }
    return counts;
  }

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

std::optional<Index> find_named(const std::vector<std::string>& names, std::string_view name) {
  const std::string loose = folded(name);
  for (const bool exactly : {true, false}) {
    std::vector<Index> matches;
    for (const auto& [col, own] : std::views::enumerate(names)) {
      if (exactly ? own == name : folded(own) == loose) matches.push_back(col);
    }
    if (matches.size() > 1) {
      refuse("columns {} and {} are both named {}; choose one by its position", matches[0] + 1,
             matches[1] + 1, quote(name));
    }
    if (!matches.empty()) return matches[0];
  }
  return std::nullopt;
}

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
        const auto title = [&](Index i) { return column_title(names, i); };
        refuse("{}: there is no column {}; give a name or a position from 1 to {}: {}", flag,
               quote(name), names.size(),
               listed(std::views::iota(Index{0}, std::ssize(names)), title, kNamesListed));
      }
      if (std::ranges::find(cols, *col) == cols.end()) cols.push_back(*col);
    }
  }
  return cols;
}

bool is_free_text(Index distinct, Index rows) {
  return distinct > kMaxCategories || (distinct > kFewCategories && 2 * distinct > rows);
}

bool may_group_by_points(const Table& table, const TableFormat& format) {
  return table.style().separator == ';' || (format.like && format.like->decimal == ',');
}

Columns read_columns(const Table& table, std::span<const Index> chosen, std::span<const Role> roles,
                     const TableFormat& format, int threads) {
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
  Columns columns{.decimal = format.decimal};
  std::optional<char>& mark = columns.decimal;
  if (!mark && shown('.') != shown(',')) mark = shown('.') ? '.' : ',';
  // A table with another separator was saved in another way.
  if (!mark && !shown('.') && format.like &&
      (table.cols() == 1 || format.like->separator == table.style().separator))
    mark = format.like->decimal;
  const bool points_may_group = shown(',') || may_group_by_points(table, format);
  const bool assumes_points =
      !shown(',') && std::ranges::any_of(readers, &ColumnReader::has_open_points);

  for (auto&& [reader, role] : std::views::zip(readers, roles)) {
    std::optional<Column> dates = reader.take_dates(role);
    columns.all.push_back(
        dates ? std::move(*dates)
        : reader.is_text(role)
            ? reader.take_words()
            : reader.take_numbers(format.decimal ? *format.decimal
                                                 : reader.decimal_mark(mark, points_may_group)));
  }
  if (!mark && assumes_points) mark = '.';
  return columns;
}

}  // namespace tangentia::io
