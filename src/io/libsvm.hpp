#pragma once

#include <optional>
#include <string_view>

#include "tangentia/matrix.hpp"

namespace tangentia::io {

/// Whether the text starts with lines of the form "label index:value ...". Where that may also be a
/// number and a time of day, `expected` decides.
bool is_libsvm(std::string_view text, bool expected);

/// The indices that a file's columns stand for.
struct IndexRange {
  Index first = 1;
  Index last = 0;
};

struct SparseRows {
  Matrix values;  ///< Dense, with the label in the last column.
  IndexRange indices;
  bool cut = false;
  std::optional<Index> unseen;  ///< The first index that was left out.
};

/// Reads at most `limit` rows. Indices count from 1, or from 0 if one is 0. A test file takes the
/// `training` file's indices instead, and any others are left out.
SparseRows read_libsvm(std::string_view text, Index limit, std::optional<IndexRange> training);

}  // namespace tangentia::io
