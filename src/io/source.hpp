#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/columns.hpp"

namespace tangentia::io {

enum class Format { table, libsvm, npy, idx, image };

/// The rows of one file, in whichever format its first bytes show it to be.
class Source {
 public:
  /// `features` is the least number of feature columns that a libsvm file has.
  Source(const std::string& path, const TableFormat& format, Index limit, Index features,
         int threads, Notes& notes);

  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] Index rows() const { return table_ ? table_->rows() : numbers_.rows(); }
  [[nodiscard]] Index cols() const { return std::ssize(names_); }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool has_index() const { return has_index_; }
  /// An image's pixels are its rows, and its channels its columns.
  [[nodiscard]] Index image_rows() const { return image_rows_; }
  [[nodiscard]] bool is_cut() const { return cut_; }
  /// Known for binary files, and for text that was read to its end.
  [[nodiscard]] std::optional<Index> rows_in_file() const { return rows_in_file_; }
  /// "line 7" or "row 6", for messages.
  [[nodiscard]] std::string place(Index row) const;

  [[nodiscard]] std::vector<Column> columns(std::span<const Index> chosen,
                                            const std::vector<bool>& text_allowed,
                                            Notes& notes) const;

  /// Whether the file holds finite numbers alone, which need no coding.
  [[nodiscard]] bool is_plain() const;
  /// Hands over these columns of such a file.
  Matrix take_numbers(std::span<const Index> chosen);

 private:
  void read_text(std::string_view text, const TableFormat& format, Index limit, Index features,
                 Notes& notes);

  bool read_plain_table(std::string_view text, const TableFormat& format, Notes& notes);

  Format format_ = Format::table;
  std::optional<char> decimal_;
  int threads_;
  std::optional<Table> table_;
  Matrix numbers_;
  std::vector<std::string> names_;
  std::optional<Index> rows_in_file_;
  bool cut_ = false;
  bool has_index_ = false;
  Index image_rows_ = 0;
};

}  // namespace tangentia::io
