#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/columns.hpp"

namespace tangentia::io {

/// How one column becomes columns of a matrix: as it is, or one-hot if it has categories.
struct Coding {
  std::string title;
  std::vector<std::string> categories;  ///< Sorted.
  Unit unit = Unit::number;
};

/// Turns a column of numbers into text, so that each value is a class.
void to_classes(Column& column);

/// Whether a text column has too many distinct values to be categories.
bool is_free_text(const Column& column);

/// Refuses values that differ only in letter case or a final full stop.
void check_spellings(const Column& column);

/// The coding of the values that occur in `rows`.
Coding coding_of(const Column& column, std::span<const Index> rows);

/// Refuses a value that its coding does not know.
Matrix encode(std::span<const Column> columns, std::span<const Coding> codings,
              std::span<const Index> rows, int threads);

inline constexpr Index kMaxClasses = 1000;

/// One column for each distinct value, in rising order.
Matrix one_hot(std::span<const double> values);

}  // namespace tangentia::io
