#pragma once

#include <optional>
#include <sstream>
#include <stdexcept>
#include <string_view>

#include "tangentia/matrix.hpp"

// Checks of a caller's input. They throw std::invalid_argument.

namespace tangentia {

template <class... Parts>
[[noreturn]] void reject(const Parts&... parts) {
  std::ostringstream message;
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (!condition) reject(parts...);
}

void require_positive(double value, std::string_view name);
void require_non_negative(double value, std::string_view name);
void require_within(Index value, Index least, Index most, std::string_view name);

/// At least one row and one column, and finite entries.
void require_data(MatrixView matrix, std::string_view name);

/// Data with one row for each of `points`.
void require_labels(MatrixView y, Index points);
/// The same, and not all zero.
void require_target(MatrixView y, Index points);

/// Square, symmetric, and nowhere larger than its diagonal allows.
void require_gram_matrix(MatrixView gram);
/// A user's own Gram matrix may have eigenvalues below zero only by its rounding.
void require_semidefinite(double eigenvalue, double top_eigenvalue, double noise);

void require_momentum(double momentum);
void require_accuracy(double accuracy);

/// Test points may be absent, or lack a target.
void check_test_set(MatrixView test_x, MatrixView test_y, Index inputs, Index outputs);
void check_test_target(MatrixView test_y, Index points, Index outputs);

/// The top eigenvalue of a Gram matrix must not be zero.
void require_learnable(double top_eigenvalue);

}  // namespace tangentia
