#include "io/source.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "io/arrays.hpp"
#include "io/errors.hpp"
#include "io/images.hpp"
#include "io/libsvm.hpp"
#include "io/plain_rows.hpp"
#include "io/text.hpp"

namespace tangentia::io {

Source::Source(const std::string& path, const TableFormat& format, Index limit, Index features,
               int threads, Notes& notes)
    : decimal_(format.decimal), threads_(threads) {
  InputFile file(path);
  const std::string_view start = file.peek(8);
  if (is_npy(start) || is_idx(start)) {
    format_ = is_npy(start) ? Format::npy : Format::idx;
    Array array = format_ == Format::npy ? read_npy(file, limit) : read_idx(file, limit);
    numbers_ = std::move(array.values);
    rows_in_file_ = array.rows_in_file;
    cut_ = rows() < array.rows_in_file;
  } else if (is_image(start)) {
    format_ = Format::image;
    Image image = read_image(file.read());
    numbers_ = std::move(image.pixels);
    image_rows_ = image.rows;
  } else if (start.starts_with("PK\x03\x04")) {
    refuse("this is a zip archive, as xlsx and npz files are; save the data as CSV or npy");
  } else {
    read_text(file.read(), format, limit, features, notes);
    if (!cut_) rows_in_file_ = rows();
  }
  if (format_ != Format::table) names_.resize(numbers_.cols());
}

void Source::read_text(std::string_view text, const TableFormat& format, Index limit,
                       Index features, Notes& notes) {
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    refuse("line {} has a NUL byte, so this is not UTF-8 text, npy or IDX; save it as UTF-8 CSV",
           std::ranges::count(text.substr(0, zero), '\n') + 1);
  }
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  if (!format.separator && is_libsvm(text)) {
    format_ = Format::libsvm;
    SparseRows rows = read_libsvm(text, limit, features);
    numbers_ = std::move(rows.values);
    cut_ = rows.cut;
  } else if (limit < std::ssize(text) || !read_plain_table(text, format, notes)) {
    const Table& table = table_.emplace(text, format, limit, notes);
    cut_ = table.is_cut();
    names_ = table.names();
    has_index_ = table.has_index();
  }
}

// The first rows settle the layout. Whatever is irregular, there or later, is left to a whole
// Table.
bool Source::read_plain_table(std::string_view text, const TableFormat& format, Notes& notes) {
  constexpr Index kFirstRows = 10;
  Notes own;
  std::optional<Table> start;
  try {
    start.emplace(text, format, kFirstRows, own);
  } catch (const std::invalid_argument&) {
    return false;
  }
  if (!start->is_cut() || format.decimal == ',') return false;
  for (Index line = 1; line < start->line(0); ++line) take_line(text);
  std::optional<Matrix> values = read_plain_rows(text, start->separator(), start->cols(), threads_);
  if (!values) return false;
  numbers_ = std::move(*values);
  names_ = start->names();
  has_index_ = start->has_index();
  notes.insert(notes.end(), own.begin(), own.end());
  return true;
}

std::string Source::place(Index row) const {
  return table_ ? std::format("line {}", table_->line(row)) : std::format("row {}", row + 1);
}

std::vector<Column> Source::columns(std::span<const Index> chosen,
                                    const std::vector<bool>& text_allowed, Notes& notes) const {
  if (table_) return read_columns(*table_, chosen, decimal_, text_allowed, threads_, notes);
  std::vector<Column> columns;
  for (const Index col : chosen) columns.push_back({column_title(names_, col), Vector(rows())});
  for (Index row = 0; row < rows(); ++row) {
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      const double value = numbers_(row, chosen[i]);
      if (std::isinf(value)) refuse("{}, column {} is not finite", place(row), columns[i].title);
      columns[i].values[row] = value;
    }
  }
  return columns;
}

bool Source::is_plain() const {
  return !table_ &&
         std::ranges::all_of(numbers_.values(), [](double value) { return std::isfinite(value); });
}

Matrix Source::take_numbers(std::span<const Index> chosen) {
  Matrix all = std::move(numbers_);
  if (std::ssize(chosen) == all.cols() && std::ranges::is_sorted(chosen)) return all;
  Matrix part = Matrix::uninitialized(all.rows(), std::ssize(chosen));
  for (Index i = 0; i < part.rows(); ++i) {
    for (Index j = 0; j < part.cols(); ++j) part(i, j) = all(i, chosen[j]);
  }
  return part;
}

}  // namespace tangentia::io
