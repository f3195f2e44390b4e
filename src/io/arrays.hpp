#pragma once

#include <optional>
#include <string_view>

#include "io/files.hpp"
#include "tangentia/matrix.hpp"

// The binary formats: NumPy's npy, and the IDX files of MNIST.

namespace tangentia::io {

struct Array {
  Matrix values;  ///< One row for each entry of the first axis; the other axes are flattened.
  Index rows_in_file = 0;
  std::vector<Index> shape{};  ///< Those other axes, if there are several.
};

/// Each takes the first four or more bytes of a file.
bool is_npy(std::string_view start);
bool is_idx(std::string_view start);

/// Each reads at most `limit` rows.
Array read_npy(InputFile& file, Index limit);
Array read_idx(InputFile& file, Index limit);

void write_npy(OutputFile& file, MatrixView matrix);
void write_npy(const std::filesystem::path& path, MatrixView matrix);

}  // namespace tangentia::io
