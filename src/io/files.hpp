#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "tangentia/matrix.hpp"

namespace tangentia::io {

/// Large ones get huge pages, which take a fraction of the time to touch first.
using Bytes = std::basic_string<char, std::char_traits<char>, detail::Allocator<char>>;

/// Reads a file or a pipe, gzipped or not, no further than it is asked to.
class InputFile {
 public:
  /// Writes the next bytes, and returns their number: 0 at the end.
  using Supply = std::move_only_function<std::size_t(std::span<char>)>;

  explicit InputFile(const std::string& path);
  explicit InputFile(Supply supply) : supply_(std::move(supply)) {}

  /// The next `count` bytes, or fewer at the end, without consuming them.
  std::string_view peek(std::size_t count);
  /// The next `count` bytes, or fewer at the end. Memory grows only as data arrives.
  Bytes read(std::size_t count = std::string::npos);

 private:
  Supply supply_;
  std::size_t size_ = 0;  ///< On the disk, if it is known.
  Bytes ahead_;
};

/// A file that appears whole, on `commit`, or not at all. Devices and pipes are written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace tangentia::io
