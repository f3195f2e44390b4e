#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/table.hpp"

namespace tangentia::io {

/// The values of one column of a file, whatever its format.
struct Column {
  std::string title;  ///< For messages: the quoted name, or the position.
  /// NaN where a cell is missing. For text, the position of the cell's value in `words`.
  Vector values;
  std::vector<std::string> words;  ///< The distinct values of a text column.
};

std::string column_title(const std::vector<std::string>& names, Index col);

/// The columns that a list of names or positions (from 1) stands for. An item may hold several,
/// separated by commas. Names match exactly or, failing that, in any letter case.
std::vector<Index> find_columns(const std::vector<std::string>& names,
                                const std::vector<std::string>& items, std::string_view flag);

/// Reads each chosen column as numbers or as text. A column that mixes the two is an error, unless
/// `text_allowed` says that it holds classes.
std::vector<Column> read_columns(const Table& table, std::span<const Index> chosen,
                                 std::optional<char> decimal, const std::vector<bool>& text_allowed,
                                 int threads, Notes& notes);

}  // namespace tangentia::io
