#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/columns.hpp"
#include "io/libsvm.hpp"
#include "io/npz.hpp"

namespace tangentia::io {

enum class Format { table, libsvm, npy, idx, image };

/// How a file turned out to be written.
struct Style {
  Format format = Format::table;
  std::optional<TableStyle> table;
  std::optional<IndexRange> indices;  ///< Of a libsvm file.
  std::vector<Index> shape;           ///< As in `Array`.
};

struct DataFileOptions {
  TableFormat table;
  ArrayChoice arrays;
  std::optional<IndexRange> indices;  ///< For a libsvm test file.
  Index limit = 0;
  int threads = 0;
  bool numbers_may_be_codes =
      false;  ///< A column that shows only numbers may be asked for as text.
};

/// The rows of one file, in whichever format its first bytes show it to be.
class DataFile {
 public:
  DataFile(const std::string& path, DataFileOptions options, Notes& notes);

  /// Its decimal mark is final once the columns are read.
  [[nodiscard]] const Style& style() const { return style_; }
  [[nodiscard]] Format format() const { return style_.format; }
  [[nodiscard]] Index rows() const { return table_ ? table_->rows() : numbers_.rows(); }
  [[nodiscard]] Index cols() const { return std::ssize(names_); }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool has_index() const { return has_index_; }
  /// That index, and columns such as "Id".
  [[nodiscard]] const std::vector<Index>& row_number_cols() const { return row_number_cols_; }
  /// Whether --features and --label have named arrays of an npz file, and not columns.
  [[nodiscard]] bool has_chosen_arrays() const { return has_chosen_arrays_; }
  /// So many last columns come from such an array of labels.
  [[nodiscard]] Index label_cols() const { return label_cols_; }
  /// An image's pixels are its rows, and its channels its columns.
  [[nodiscard]] Index image_rows() const { return image_rows_; }
  [[nodiscard]] bool is_cut() const { return cut_; }
  /// Known for binary files, and for text that was read to its end.
  [[nodiscard]] std::optional<Index> rows_in_file() const { return rows_in_file_; }
  /// "line 7" or "row 6", for messages.
  [[nodiscard]] std::string place(Index row) const;

  /// A row's place among the file's rows of data, from 0.
  [[nodiscard]] Index origin(Index row) const { return table_ ? table_->place(row) : row; }

  [[nodiscard]] std::vector<Column> columns(std::span<const Index> chosen,
                                            std::span<const Role> roles, Notes& notes);
  /// Those cells of a column that are plain numbers.
  [[nodiscard]] Vector numbers_in(Index col) const;

  /// Whether the file holds finite numbers alone, which need no coding.
  [[nodiscard]] bool is_plain() const;
  /// Hands over these columns of such a file.
  Matrix take_numbers(std::span<const Index> chosen);

 private:
  void take_array(Array array, Format format);
  void read_text(std::string_view text, Notes& notes);
  bool read_plain_table(std::string_view text, Notes& notes);
  void take_layout(const Table& table);
  [[nodiscard]] std::vector<Column> number_columns(std::span<const Index> chosen) const;

  DataFileOptions options_;
  Style style_;
  std::optional<Table> table_;
  Matrix numbers_;
  std::vector<bool> in_table_;  ///< For each column; the others are in `numbers_`.
  std::vector<std::string> names_;
  std::optional<Index> rows_in_file_;
  bool cut_ = false;
  bool has_index_ = false;
  std::vector<Index> row_number_cols_;
  bool has_chosen_arrays_ = false;
  Index label_cols_ = 0;
  Index image_rows_ = 0;
};

}  // namespace tangentia::io
