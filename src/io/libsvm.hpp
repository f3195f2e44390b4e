#pragma once

#include <string_view>

#include "tangentia/matrix.hpp"

namespace tangentia::io {

/// Whether the text starts with lines of the form "label index:value ...".
bool is_libsvm(std::string_view text);

struct SparseRows {
  Matrix values;  ///< Dense, with the label in the last column.
  bool cut = false;
};

/// Reads at most `limit` rows. Indices count from 1, or from 0 if one is 0. The result has at least
/// `features` feature columns, since a test file need not mention the last ones.
SparseRows read_libsvm(std::string_view text, Index limit, Index features);

}  // namespace tangentia::io
