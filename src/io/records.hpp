#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tangentia/matrix.hpp"

namespace tangentia::io {

/// The rows of delimited text, split into trimmed and unquoted cells. Empty rows are left out.
class Records {
 public:
  /// A separator of ' ' stands for any run of spaces and tabs. Reads at most `limit` rows.
  Records(std::string_view text, char separator, Index first_line, Index limit);

  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  [[nodiscard]] Index width(Index row) const { return rows_[row].width; }
  /// The width without trailing empty cells.
  [[nodiscard]] Index extent(Index row) const;
  /// Empty beyond the row's width.
  [[nodiscard]] std::string_view cell(Index row, Index col) const {
    if (col >= rows_[row].width) return {};
    const std::size_t* bounds = &bounds_[rows_[row].first_cell + col];
    return {letters_.data() + bounds[0], bounds[1] - bounds[0]};
  }
  /// The line of the file on which the row starts.
  [[nodiscard]] Index line(Index row) const { return rows_[row].line; }
  /// Its place in the file, where a row of empty cells counts and a blank line does not.
  [[nodiscard]] Index place(Index row) const { return rows_[row].place; }
  /// The line on which a quote opens that is never closed, or 0.
  [[nodiscard]] Index open_quote() const { return open_quote_; }

 private:
  struct Row {
    Index first_cell;
    Index width;
    Index line;
    Index place;
  };
  class Parser;

  detail::Storage<char> letters_;
  detail::Storage<std::size_t> bounds_ = {0};
  std::vector<Row> rows_;
  Index open_quote_ = 0;
};

/// The width that most rows have; of equally common ones, the later.
Index usual_width(const Records& records);

/// The separator that best splits the start of `text` into even rows of numbers.
char detect_separator(std::string_view text);

/// A number with either decimal mark.
bool is_number(std::string_view cell);

/// Empty, or one of the usual words for a missing value.
bool is_missing(std::string_view cell);

}  // namespace tangentia::io
