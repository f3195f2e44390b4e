#include "io/data_file.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "backend/cpu/parallel.hpp"
#include "core/numbers.hpp"
#include "core/words.hpp"
#include "io/arrays.hpp"
#include "io/foreign.hpp"
#include "io/images.hpp"
#include "io/plain_rows.hpp"
#include "io/text.hpp"
#include "tangentia/columns.hpp"

namespace tangentia::io {

DataFile::DataFile(const std::string& path, DataFileOptions options, Notes& notes)
    : options_(std::move(options)) {
  InputFile file(path);
  const std::string_view start = file.peek(16);
  refuse_foreign_file(start);
  if (is_npy(start)) {
    take_array(read_npy(file, options_.limit), Format::npy);
  } else if (is_idx(start)) {
    take_array(read_idx(file, options_.limit), Format::idx);
  } else if (is_zip(start)) {
    Bundle bundle = read_npz(file.read(), options_.arrays, options_.limit);
    take_array(std::move(bundle.array), Format::npy);
    label_cols_ = bundle.label_cols;
    has_chosen_arrays_ = !bundle.chosen.empty();
    if (has_chosen_arrays_) notes.push_back(std::format("The array is {}.", bundle.chosen));
  } else if (is_image(start)) {
    style_.format = Format::image;
    Image image = read_image(file.read());
    numbers_ = std::move(image.pixels);
    image_rows_ = image.rows;
  } else {
    read_text(file.read(), notes);
    if (!cut_) rows_in_file_ = rows();
  }
  if (format() != Format::table) names_.resize(numbers_.cols());
  in_table_.resize(cols(), table_.has_value());

  for (const auto& [col, name] : std::views::enumerate(names_)) {
    const bool is_index = col == 0 && has_index_;
    if (!is_index && !numbers_rows(name, {})) continue;
    const Vector values = numbers_in(col);
    if (is_index || (2 * std::ssize(values) > rows() && numbers_rows(name, values)))
      row_number_cols_.push_back(col);
  }
}

void DataFile::take_array(Array array, Format format) {
  style_.format = format;
  numbers_ = std::move(array.values);
  style_.shape = std::move(array.shape);
  rows_in_file_ = array.rows_in_file;
  cut_ = rows() < array.rows_in_file;
}

void DataFile::read_text(std::string_view text, Notes& notes) {
  if (const std::size_t zero = text.find('\0'); zero != std::string_view::npos) {
    refuse("line {} has a NUL byte, so this is not UTF-8 text, npy or IDX; save it as UTF-8 CSV",
           std::ranges::count(text.substr(0, zero), '\n') + 1);
  }
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  refuse_foreign_text(text);
  // A test file's rows may all be zero, which shows no entry.
  if (!options_.table.separator &&
      (is_libsvm(text, options_.indices.has_value()) ||
       (options_.indices && !text.contains(',') && !text.contains(':')))) {
    SparseRows rows = read_libsvm(text, options_.limit, options_.indices);
    style_ = {.format = Format::libsvm, .indices = rows.indices};
    numbers_ = std::move(rows.values);
    cut_ = rows.cut;
    if (rows.unseen) {
      notes.push_back(std::format(
          "Features that the training file never has, such as {}, are left out.", *rows.unseen));
    }
  } else if (!read_plain_table(text, notes)) {
    const Table& table = table_.emplace(text, options_.table, options_.limit, notes);
    cut_ = table.is_cut();
    take_layout(table);
  }
}

// The first rows settle the layout. Whatever is irregular, there or later, is left to a whole
// Table.
bool DataFile::read_plain_table(std::string_view text, Notes& notes) {
  constexpr Index kFirstRows = 10;
  if (options_.limit < kFirstRows || options_.numbers_may_be_codes) return false;
  Notes own;
  std::optional<Table> start;
  try {
    start.emplace(text, options_.table, kFirstRows, own);
  } catch (const std::invalid_argument&) {
    return false;
  }
  const TableStyle style = start->style();
  if (!start->is_cut() || start->place(0) > 0 || style.decimal == ',' ||
      (!style.decimal && may_group_by_points(*start, options_.table)))
    return false;
  for (Index line = 1; line < start->line(0); ++line) take_line(text);
  std::string_view rest;
  if (options_.limit < std::ssize(text)) {
    rest = text;
    for (Index rows = 0; rows < options_.limit && !rest.empty();) rows += !take_line(rest).empty();
    text.remove_suffix(rest.size());
  }
  std::vector<bool> is_text(start->cols());
  for (Index col = 0; col < start->cols(); ++col) {
    is_text[col] = std::ranges::any_of(std::views::iota(Index{0}, kFirstRows), [&](Index row) {
      return !is_missing(start->cell(row, col)) && !is_number(start->cell(row, col));
    });
  }
  std::optional<PlainRows> rows = read_plain_rows(text, style.separator, is_text, options_.threads);
  if (!rows) return false;
  numbers_ = std::move(rows->numbers);
  cut_ = rest.find_first_not_of("\r\n \t") != std::string_view::npos;
  take_layout(*start);
  if (rows->has_points) style_.table = {style.separator, '.', style.header};
  if (!rows->texts.empty()) table_.emplace(std::move(*start)).take_texts(rows->texts, is_text);
  in_table_ = std::move(is_text);
  notes.append_range(own);
  return true;
}

void DataFile::take_layout(const Table& table) {
  names_ = table.names();
  has_index_ = table.has_index();
  style_.table = table.style();
}

std::string DataFile::place(Index row) const {
  return table_ ? std::format("line {}", table_->line(row)) : std::format("row {}", row + 1);
}

Vector DataFile::numbers_in(Index col) const {
  Vector values;
  for (Index row = 0; row < rows(); ++row) {
    const double value = table_ && in_table_[col]
                             ? parse_number(table_->cell(row, col), '.').value_or(NAN)
                             : numbers_(row, col);
    if (std::isfinite(value)) values.push_back(value);
  }
  return values;
}

std::vector<Column> DataFile::columns(std::span<const Index> chosen, std::span<const Role> roles,
                                      Notes& notes) {
  std::vector<Index> of_numbers;
  std::vector<Index> of_table;
  std::vector<Role> table_roles;
  for (const auto [col, role] : std::views::zip(chosen, roles)) {
    (in_table_[col] ? of_table : of_numbers).push_back(col);
    if (in_table_[col]) table_roles.push_back(role);
  }
  std::vector<Column> numbers = number_columns(of_numbers);
  if (!table_) return numbers;
  auto [others, decimal] =
      read_columns(*table_, of_table, table_roles, options_.table, options_.threads);
  if (numbers_.size() == 0) {
    if (decimal == ',' && !options_.table.decimal)
      notes.emplace_back("Numbers are read with decimal commas.");
    style_.table.value().decimal = decimal;
  }
  std::vector<Column> columns;
  auto number = numbers.begin();
  auto other = others.begin();
  for (const Index col : chosen)
    columns.push_back(std::move(in_table_[col] ? *other++ : *number++));
  return columns;
}

std::vector<Column> DataFile::number_columns(std::span<const Index> chosen) const {
  // So many neighbours share the lines of memory that they are read from.
  constexpr Index kGroup = 16;
  std::vector<Column> columns(chosen.size());
  parallel_for(ceil_div(std::ssize(chosen), kGroup), options_.threads, [&](Index group, int) {
    const Index end = std::min((group + 1) * kGroup, std::ssize(chosen));
    for (Index i = group * kGroup; i < end; ++i)
      columns[i] = {column_title(names_, chosen[i]), Vector(rows())};
    for (Index row = 0; row < rows(); ++row) {
      for (Index i = group * kGroup; i < end; ++i)
        columns[i].values[row] = numbers_(row, chosen[i]);
    }
  });
  for (const Column& column : columns) {
    const auto wild = std::ranges::find_if(column.values, [](double x) { return std::isinf(x); });
    if (wild != column.values.end())
      refuse("{}, column {} is not finite", place(wild - column.values.begin()), column.title);
  }
  return columns;
}

bool DataFile::is_plain() const {
  return !table_ &&
         std::ranges::all_of(numbers_.values(), [](double value) { return std::isfinite(value); });
}

Matrix DataFile::take_numbers(std::span<const Index> chosen) {
  Matrix all = std::move(numbers_);
  if (std::ssize(chosen) == all.cols() && std::ranges::is_sorted(chosen)) return all;
  return select_columns(all, chosen);
}

}  // namespace tangentia::io
