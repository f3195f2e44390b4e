#pragma once

#include "io/dataset.hpp"

// Which columns of a file are features and labels.
namespace tangentia::io {

std::vector<Index> first_indices(Index count);

/// For a training file: by the flags, and else by the defaults. The codings are left empty.
Schema choose_columns(const DataFile& source, const ReadOptions& options, Notes& notes);

/// For a test file: by name where both files have names, and else by position.
Schema match_columns(const DataFile& source, const Schema& training, bool may_lack_labels);

/// For a file of labels that belongs to the points in `data`.
std::vector<Index> choose_label_columns(const DataFile& source, const DataFile& data,
                                        const ReadOptions& options, Notes& notes);

}  // namespace tangentia::io
