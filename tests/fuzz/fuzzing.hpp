#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>

#include "io/dataset.hpp"
#include "tangentia/execution.hpp"

namespace tangentia::test {

inline std::string text_of(const std::uint8_t* data, std::size_t size) {
  return {data, data + size};
}

/// The path of a file that holds these bytes until the next call.
inline std::string file_of(const std::string& bytes) {
  static const int kFile = memfd_create("input", 0);
  if (ftruncate(kFile, 0) != 0 || pwrite(kFile, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return "/proc/self/fd/" + std::to_string(kFile);
}

/// Reads the bytes as a file, and again as its own test file. They must be refused, or give finite
/// numbers of one shape. The bits of `choices` set flags.
inline void read_as_file(const std::string& bytes, unsigned choices) {
  const auto has = [choices](unsigned bit) { return (choices >> bit & 1U) != 0; };
  io::ReadOptions options{.file = file_of(bytes),
                          .classes = has(0),
                          .drop_missing = has(1),
                          .needs_target = !has(2),
                          .limit = has(3) ? 3 : io::kNoLimit};
  if (has(4)) options.labels_file = options.file;
  if (has(5)) options.format.header = has(6);
  if (has(7)) options.format.decimal = ',';
  // A few bytes can ask for a huge matrix, which is then to be refused.
  limit_memory(1e8);
  try {
    const io::Dataset data = io::read_dataset(options);
    const auto finite = [](double value) { return std::isfinite(value); };
    if (data.x.size() == 0 || data.x.rows() != data.y.rows() ||
        !std::ranges::all_of(data.x.values(), finite) ||
        !std::ranges::all_of(data.y.values(), finite))
      std::abort();
    if (data.grid_rows == 0 && io::read_dataset(options, &data.schema).x.cols() != data.x.cols())
      std::abort();
  } catch (const std::invalid_argument&) {
    // A refusal is a right answer.
  }
}

}  // namespace tangentia::test
