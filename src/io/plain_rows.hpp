#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tangentia/matrix.hpp"

namespace tangentia::io {

struct PlainRows {
  Matrix numbers;  ///< NaN where a cell is missing, and 0 in the columns of text.
  /// A line for each row, with a cell that is never empty and then those of the columns of text. It
  /// is there only if the rows have text or gaps.
  std::string texts;
  bool has_points = false;  ///< Some number has a decimal point.
};

/// The rows, if each is one line with one `separator` between its cells, and those outside the
/// columns of text are missing or finite numbers as C writes them, perhaps in quotes. That is what
/// programs write, and these numbers need none of a `Table`'s care.
std::optional<PlainRows> read_plain_rows(std::string_view text, char separator,
                                         const std::vector<bool>& is_text, int threads);

}  // namespace tangentia::io
