#pragma once

#include <string_view>
#include <vector>

#include "tangentia/matrix.hpp"

// What a column's values show about it: whether it is data at all, and how finely it was rounded.
namespace tangentia {

/// The columns that vary by more than the rounding of their values.
[[nodiscard]] std::vector<Index> varying_columns(MatrixView x);

/// Whether a column only numbers the rows: it has a name such as "Id", "index" or "PassengerId",
/// and holds whole numbers of which at most one in ten repeats another.
[[nodiscard]] bool numbers_rows(std::string_view name, std::span<const double> values);

/// The number of values in a target that may be meant as classes, since they are few and whole.
/// It is 0 for any other target.
[[nodiscard]] Index likely_classes(std::span<const double> values);

/// Whether these values have been through float32, going by a sample of their bits.
[[nodiscard]] bool came_from_float32(MatrixView values);

/// The relative rounding that a sample of these values shows: float32's, that of a text file with 6
/// to 14 digits, or else float64's. Short numbers, such as 3 or 0.25, count as exact.
[[nodiscard]] double resolution_of(MatrixView values);

}  // namespace tangentia
