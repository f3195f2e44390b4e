#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/records.hpp"

namespace tangentia::io {

/// What was done to the input, in sentences for the user.
using Notes = std::vector<std::string>;

/// How a table turned out to be written.
struct TableStyle {
  char separator = ',';
  std::optional<char> decimal;  ///< If its numbers showed one.
  bool header = true;
};

/// Overrides for what is otherwise detected.
struct TableFormat {
  std::optional<char> separator;
  std::optional<char> decimal;
  std::optional<bool> header;
  /// That of the table which this one goes with. It settles what this one leaves open.
  std::optional<TableStyle> like;
};

/// Delimited text, reduced to its column names and a rectangle of data cells.
class Table {
 public:
  /// Keeps at most `limit` data rows.
  Table(std::string_view text, const TableFormat& format, Index limit, Notes& notes);

  /// Takes the `texts` of `PlainRows` as its rows. The cells of the other columns are then empty.
  void take_texts(std::string_view texts, const std::vector<bool>& is_text);

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return std::ssize(names_); }
  [[nodiscard]] std::string_view cell(Index row, Index col) const {
    return records_.cell(first_row_ + row, sources_.empty() ? col : sources_[col]);
  }
  [[nodiscard]] Index line(Index row) const { return records_.line(first_row_ + row); }
  /// Empty for a column that has none.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  /// The first column is the unnamed row index that pandas and R write.
  [[nodiscard]] bool has_index() const { return has_index_; }
  /// Among the file's rows of data, with those whose cells are all empty.
  [[nodiscard]] Index place(Index row) const {
    return records_.place(first_row_ + row) - first_place_;
  }
  /// The decimal mark is the first that the opening rows show.
  [[nodiscard]] const TableStyle& style() const { return style_; }
  /// More rows follow the ones that were kept.
  [[nodiscard]] bool is_cut() const { return first_row_ + rows_ < records_.size(); }

 private:
  struct Preamble;
  static Preamble strip_preamble(std::string_view text, const TableFormat& format);
  Table(const Preamble& preamble, const TableFormat& format, Index limit, Notes& notes);

  void take_names(const Records& records, Index row, bool shifted);
  void check_widths() const;
  void check_totals() const;
  [[nodiscard]] std::optional<char> first_mark() const;

  Records records_;
  std::vector<Index> sources_;  ///< Each column's place in the records, if they lack some.
  TableStyle style_;
  Index first_place_ = 0;
  Index first_row_ = 0;
  Index rows_ = 0;
  std::vector<std::string> names_;
  bool has_index_ = false;
};

}  // namespace tangentia::io
