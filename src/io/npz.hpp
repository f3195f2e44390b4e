#pragma once

#include <string>

#include "io/arrays.hpp"

namespace tangentia::io {

/// Which arrays of an npz file are wanted, if it has several.
struct ArrayChoice {
  std::string features;  ///< Default: x or x_train, in any case.
  std::string labels;    ///< Default: y or y_train.
  bool with_features = true;
  bool with_labels = true;  ///< Beside the features, they may be absent unless they are named.
  bool test = false;        ///< Prefers x_test and y_test.
};

struct Bundle {
  Array array;  ///< The features' columns, and then the labels'.
  Index label_cols = 0;
  std::string chosen;  ///< For a note: the arrays' names, if there was a choice.
};

/// Takes the first four or more bytes of a file.
bool is_zip(std::string_view start);

/// Reads at most `limit` rows. Other kinds of zip file are refused by name.
Bundle read_npz(std::string_view bytes, const ArrayChoice& choice, Index limit);

}  // namespace tangentia::io
