#pragma once

#include <string>
#include <vector>

#include "io/data_file.hpp"
#include "io/one_hot.hpp"

namespace tangentia::io {

inline constexpr Index kNoLimit = Index{1} << 60U;

struct ReadOptions {
  std::string file;
  std::string labels_file;
  /// Columns, by name or position. A label of "none" means that there is none.
  std::vector<std::string> label;
  std::vector<std::string> features;
  std::vector<std::string> ignore;
  bool classes = false;
  bool drop_missing = false;
  bool exact_text = false;
  /// If false, no target is read, though a table's label column is still no feature.
  bool needs_target = true;
  bool test_may_lack_labels = false;
  Index limit = kNoLimit;
  std::optional<Index> resize;  ///< The longest side of an image.
  TableFormat format;
  int threads = 0;
};

/// How a file's columns became x and y, so that a test file can be read in the same way.
struct Schema {
  std::vector<std::string> names;
  std::vector<Index> feature_cols;
  std::vector<Index> label_cols;
  std::vector<Coding> features;
  std::vector<Coding> labels;
  std::vector<Index> unused_row_numbers;  ///< Columns that a test file may lack.
  Style style;
  std::optional<TableStyle> labels_style;  ///< Of a file of labels.
};

struct Dataset {
  Matrix x;
  Matrix y;
  std::vector<Index> origins;  ///< Each row's place among the file's rows of data, from 0.
  bool classes = false;        ///< The target is one-hot.
  /// Of an image, or 1 for a signal: x then holds coordinates in [0, 1), the column's first.
  Index grid_rows = 0;
  Schema schema;
  Notes notes;
};

/// Reads and codes a data set, unscaled. With `training`, it takes that set's columns and codings.
Dataset read_dataset(const ReadOptions& options, const Schema* training = nullptr);

}  // namespace tangentia::io
