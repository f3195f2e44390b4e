#pragma once

#include <optional>
#include <string_view>

#include "tangentia/matrix.hpp"

namespace tangentia::io {

/// The rows, if each line holds just `cols` finite numbers as C writes them, with one `separator`
/// between them, and perhaps in quotes. That is what programs write, and it needs none of a
/// `Table`'s care.
std::optional<Matrix> read_plain_rows(std::string_view text, char separator, Index cols,
                                      int threads);

}  // namespace tangentia::io
