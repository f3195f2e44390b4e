#include "io/table.hpp"

#include <algorithm>
#include <format>

#include "core/words.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

// Rows examined to find the header. They are read even if the limit on data rows is lower.
constexpr Index kOpeningRows = 200;

// Finds the header among the opening rows by comparing them with the later ones.
class Opening {
 public:
  explicit Opening(const Records& records)
      : records_(records),
        rows_(std::min(records.size(), kOpeningRows)),
        usual_(usual_width(records)) {
    std::vector<Index> balance(usual_);
    for (Index row = rows_ / 2; row < rows_; ++row) {
      if (records.width(row) != usual_) continue;
      extent_ = std::max(extent_, records.extent(row));
      for (Index col = 0; col < usual_; ++col) {
        const std::string_view cell = records.cell(row, col);
        if (!is_missing(cell)) balance[col] += is_number(cell) ? 2 : -1;
      }
    }
    for (const Index votes : balance) numeric_.push_back(votes > 0);
    if (extent_ == 0) extent_ = usual_;
  }

  [[nodiscard]] Index width() const { return usual_; }

  /// The header, or else the first row of data. Titles and export details may come before it.
  [[nodiscard]] Index first_row() const {
    for (Index row = 0; row < rows_; ++row) {
      const Mix mix = mix_of(row);
      if (is_full(row) && mix.numbers == 0 && mix.words > 0) return row;
      if (mix.numbers > 0 && mix.words == 0 && (is_full(row) || is_number(records_.cell(row, 0)))) {
        break;
      }
    }
    Index row = 0;
    while (row + 1 < rows_ && is_title(row) && !names_all_but_index(row)) ++row;
    return row;
  }

  /// R writes one name fewer than there are columns.
  [[nodiscard]] bool names_all_but_index(Index row) const {
    if (row + 2 >= rows_ || records_.width(row) != extent_ - 1 || !is_title(row)) return false;
    if (is_title(row + 1) || mix_of(row + 1).words > 0) return false;
    return !numeric_[0] || (parse_whole_number(records_.cell(row + 1, 0)) &&
                            parse_whole_number(records_.cell(row + 2, 0)) && extent_ > 2);
  }

  [[nodiscard]] bool is_header(Index row, bool expected) const {
    if (names_all_but_index(row) || counts_columns(row)) return true;
    const Mix mix = mix_of(row);
    if (mix.numbers > 0 && mix.words > 0) {
      refuse(
          "line {} has both words and numbers above columns of numbers; say whether it names the "
          "columns with --header yes or --header no",
          records_.line(row));
    }
    if (mix.numbers > 0 || mix.words > 0) return mix.words > 0;
    // With text alone, a name is a value that its column does not repeat.
    for (Index later = row + 1; later < rows_; ++later) {
      for (Index col = 0; col < extent_; ++col) {
        if (records_.cell(later, col) == records_.cell(row, col)) return false;
      }
    }
    return expected;
  }

 private:
  // What a row has in the columns of numbers.
  struct Mix {
    Index numbers = 0;
    Index words = 0;
  };

  [[nodiscard]] Mix mix_of(Index row) const {
    Mix mix;
    for (Index col = 0; col < usual_; ++col) {
      const std::string_view cell = records_.cell(row, col);
      if (!numeric_[col] || is_missing(cell)) continue;
      if (is_number(cell)) {
        ++mix.numbers;
      } else if (!is_category(row, col)) {
        ++mix.words;
      }
    }
    return mix;
  }

  // Such as "5more" among 2, 3 and 4. A header that is repeated whole is none.
  [[nodiscard]] bool is_category(Index row, Index col) const {
    for (Index later = row + 1; later < rows_; ++later) {
      if (records_.cell(later, col) != records_.cell(row, col)) continue;
      for (Index other = 0; other < usual_; ++other) {
        if (records_.cell(later, other) != records_.cell(row, other)) return true;
      }
    }
    return false;
  }

  [[nodiscard]] bool is_full(Index row) const {
    for (Index col = 1; col < extent_; ++col) {
      if (records_.cell(row, col).empty()) return false;
    }
    return true;
  }

  [[nodiscard]] bool is_title(Index row) const {
    const bool alone = records_.extent(row) == 1 && numeric_[0] && extent_ > 1;
    return (records_.width(row) < extent_ || alone) && !is_number(records_.cell(row, 0));
  }

  // Pandas names unnamed columns 0, 1, 2, ... A short run of these is more likely to be data.
  [[nodiscard]] bool counts_columns(Index row) const {
    const Index first = records_.cell(row, 0).empty() ? 1 : 0;
    for (Index col = first; col < extent_; ++col) {
      if (records_.cell(row, col) != std::to_string(col - first)) return false;
    }
    return extent_ > first && (first == 1 || extent_ >= 4);
  }

  const Records& records_;
  Index rows_;
  Index usual_;
  Index extent_ = 0;
  std::vector<bool> numeric_;
};

// "1,5" on each line is two columns, or one with decimal commas.
bool is_one_column(std::string_view text, const TableFormat& format) {
  std::optional<std::string_view> name;
  std::optional<std::string_view> with_comma;
  bool has_whole = false;
  for (Index row = 0; row < kOpeningRows && !text.empty(); ++row) {
    const std::string_view line = trim(take_line(text));
    if (is_missing(line)) continue;
    if (!parse_number(line, ',')) {
      if (with_comma || has_whole) return false;
      name = line;
    } else if (line.contains(',')) {
      with_comma = line;
    } else {
      has_whole = true;
    }
  }
  if (!with_comma || (name && name->contains(',')) || format.decimal == '.') return false;
  if (format.decimal == ',' || (format.like && format.like->decimal == ',')) return true;
  if (name) {
    refuse("{} may be one number or two cells; pass --decimal comma or --decimal point",
           quote(*with_comma));
  }
  return false;
}

}  // namespace

struct Table::Preamble {
  std::string_view rest;
  Index first_line = 1;
  char separator = ',';
  std::string_view
      comment;  // The last of the leading comments, which numpy.savetxt uses for names.
};

Table::Preamble Table::strip_preamble(std::string_view text, const TableFormat& format) {
  Preamble preamble{text};
  std::optional<char> separator = format.separator;
  for (; !text.empty(); preamble.rest = text, ++preamble.first_line) {
    const std::string_view line = take_line(text);
    if (line.starts_with("sep=") && line.size() == 5) {
      separator = separator.value_or(line[4]);
    } else if (line.starts_with('#') && !line.starts_with("#N/A")) {
      preamble.comment = line.substr(1);
    } else if (!trim(line).empty()) {
      break;
    }
  }
  preamble.separator = separator ? *separator : detect_separator(preamble.rest);
  if (!separator && preamble.separator == ',' && is_one_column(preamble.rest, format))
    preamble.separator = ';';
  return preamble;
}

Table::Table(std::string_view text, const TableFormat& format, Index limit, Notes& notes)
    : Table(strip_preamble(text, format), format, limit, notes) {}

Table::Table(const Preamble& preamble, const TableFormat& format, Index limit, Notes& notes)
    : records_(preamble.rest, preamble.separator, preamble.first_line, limit + kOpeningRows),
      style_{preamble.separator} {
  if (records_.open_quote() > 0) {
    refuse("a quote opens on line {} and is never closed", records_.open_quote());
  }
  if (records_.size() == 0) refuse("the file has no rows");
  const Opening opening(records_);
  first_row_ = format.header == false ? 0 : opening.first_row();
  const Index first_line = records_.line(first_row_);
  if (first_row_ > 0 || !preamble.comment.empty()) {
    notes.push_back(
        std::format("The table starts on line {}; the lines above it are not data.", first_line));
  }
  style_.header = format.header
                      ? *format.header
                      : opening.is_header(first_row_, !format.like || format.like->header);
  first_place_ = records_.place(first_row_) + (style_.header ? 1 : 0);
  if (style_.header) {
    take_names(records_, first_row_, opening.names_all_but_index(first_row_));
    notes.push_back(
        std::format("Line {} is read as column names (--header no if it is data).", first_line));
    ++first_row_;
  } else {
    const Records comment(preamble.comment, preamble.separator, 1, 1);
    if (comment.size() == 1 && comment.width(0) == opening.width()) take_names(comment, 0, false);
    notes.push_back(
        std::format("Line {} is read as data (--header yes if it names the columns).", first_line));
  }
  rows_ = std::min(limit, records_.size() - first_row_);
  if (rows_ == 0) refuse("the table has column names but no rows of data");

  // Unnamed columns count if they have values; a separator at the end of each row adds none.
  for (Index row = 0; row < rows_; ++row) {
    const Index extent = std::min(records_.extent(first_row_ + row), opening.width());
    if (extent > cols()) names_.resize(extent);
  }
  check_widths();
  check_totals();
  style_.decimal = format.decimal ? format.decimal : first_mark();
}

void Table::take_texts(std::string_view texts, const std::vector<bool>& is_text) {
  records_ = {texts, style_.separator, line(0), std::ssize(texts)};
  first_row_ = first_place_ = 0;
  rows_ = records_.size();
  Index taken = 0;
  for (const bool is_kept : is_text) sources_.push_back(is_kept ? ++taken : cols() + 1);
  check_totals();
}

std::optional<char> Table::first_mark() const {
  for (Index row = 0; row < std::min(rows_, kOpeningRows); ++row) {
    for (Index col = 0; col < cols(); ++col) {
      if (cell(row, col).find_first_of(".,") == std::string_view::npos) continue;
      const bool with_point = parse_number(cell(row, col), '.').has_value();
      if (with_point != parse_number(cell(row, col), ',').has_value())
        return with_point ? '.' : ',';
    }
  }
  return std::nullopt;
}

void Table::take_names(const Records& records, Index row, bool shifted) {
  if (shifted) names_.emplace_back();
  for (Index col = 0; col < records.extent(row); ++col) names_.emplace_back(records.cell(row, col));
  has_index_ = cols() > 1 && (names_[0].empty() || names_[0] == "Unnamed: 0");
}

void Table::check_widths() const {
  for (Index row = first_row_; row < first_row_ + rows_; ++row) {
    if (records_.width(row) >= cols() && records_.extent(row) <= cols()) continue;
    refuse("line {} has {}, starting {}, but the table has {}; mend the line, or set --separator",
           records_.line(row), counted(records_.width(row), "cell"), quote(records_.cell(row, 0)),
           counted(cols(), "column"));
  }
}

void Table::check_totals() const {
  const Index last = rows_ - 1;
  for (Index col = 0; col < std::min<Index>(cols(), 2) && last > 0; ++col) {
    const std::string word = folded(cell(last, col));
    if (word != "total" && word != "totals" && word != "grand total" && word != "sum") continue;
    Index row = 0;
    while (cell(row, col) != cell(last, col)) ++row;
    if (row == last) {
      refuse("line {} looks like a row of totals ({}); remove it, or pass --limit {}", line(last),
             quote(cell(last, col)), last);
    }
  }
}

}  // namespace tangentia::io
