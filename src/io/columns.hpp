#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/table.hpp"

namespace tangentia::io {

/// Dates and times of day are both read in days.
enum class Unit { number, date, time };

/// The values of one column of a file, whatever its format.
struct Column {
  std::string title;  ///< For messages: the quoted name, or the position.
  /// NaN where a cell is missing. For text, the position of the cell's value in `words`.
  Vector values;
  std::vector<std::string> words;  ///< The distinct values of a text column.
  Unit unit = Unit::number;
};

std::string column_title(const std::vector<std::string>& names, Index col);

/// Names match exactly or, failing that, in any letter case.
std::optional<Index> find_named(const std::vector<std::string>& names, std::string_view name);

/// The columns that a list of names or positions (from 1) stands for. An item may hold several,
/// separated by commas.
std::vector<Index> find_columns(const std::vector<std::string>& names,
                                const std::vector<std::string>& items, std::string_view flag);

/// Whether a text column has too many distinct values to be categories.
bool is_free_text(Index distinct, Index rows);

/// What becomes of a column that is not plainly numbers, dates or text.
enum class Role {
  feature,     ///< A few codes, such as 2, 3 and 5more, are categories.
  target,      ///< A few words among numbers are an error.
  numbers,     ///< The training file has shown that it is no text.
  classes,     ///< Any word makes it text.
  categories,  ///< It is text, even if it shows only numbers.
};

struct Columns {
  std::vector<Column> all;
  std::optional<char> decimal;  ///< The mark that they were read with, if that mattered.
};

/// Reads each chosen column as numbers, dates or text.
Columns read_columns(const Table& table, std::span<const Index> chosen, std::span<const Role> roles,
                     const TableFormat& format, int threads);

/// Whether "1.200" may stand for 1200 in such a table, if no other cell shows the decimal mark.
bool may_group_by_points(const Table& table, const TableFormat& format);

}  // namespace tangentia::io
