#include "io/records.hpp"

#include <csv.h>

#include <algorithm>
#include <array>
#include <map>
#include <new>

#include "io/text.hpp"
#include "tangentia/execution.hpp"

namespace tangentia::io {
namespace {

constexpr Index kSampleRows = 200;
constexpr std::size_t kSampleBytes = std::size_t{1} << 20U;

struct Fit {
  double even = 0;     // Share of the rows that have the usual width.
  double numeric = 0;  // Share of the cells that are numbers, in the later of those rows.
};

Fit fit_of(std::string_view text, char separator) {
  const Records records(text, separator, 1, kSampleRows);
  const Index width = usual_width(records);
  if (width < 2) return {};
  double rows = 0;
  double cells = 0;
  double numbers = 0;
  for (Index row = 0; row < records.size(); ++row) {
    if (records.width(row) != width) continue;
    ++rows;
    if (row < records.size() / 2) continue;
    for (Index col = 0; col < width; ++col) {
      if (is_missing(records.cell(row, col))) continue;
      ++cells;
      if (is_number(records.cell(row, col))) ++numbers;
    }
  }
  return {rows / static_cast<double>(records.size()), numbers / std::max(cells, 1.0)};
}

}  // namespace

class Records::Parser {
 public:
  Parser(Records& records, char separator, std::size_t bytes)
      : records_(records), spaced_(separator == ' ') {
    csv_init(&parser_, CSV_EMPTY_IS_NULL);
    csv_set_delim(&parser_, separator);
    // A long cell is copied each time that it outgrows a block.
    csv_set_blk_size(&parser_, std::min(bytes + 2, kSampleBytes));
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() { csv_free(&parser_); }

  void feed(std::string_view line, Index number) {
    if (row_line_ == 0) {
      if (trim(line).empty()) return;
      row_line_ = number;
    }
    line_.assign(line).push_back('\n');
    if (spaced_) std::ranges::replace(line_, '\t', ' ');
    if (csv_parse(&parser_, line_.data(), line_.size(), add_cell, end_row, this) != line_.size()) {
      throw std::bad_alloc();
    }
  }

  /// Every line is fed with its end, so a row is still open only inside a quote.
  [[nodiscard]] Index open_line() const { return row_line_; }

 private:
  static void add_cell(void* letters, std::size_t size, void* context) {
    auto& self = *static_cast<Parser*>(context);
    if (letters == nullptr && self.spaced_) return;
    const std::string_view cell = trim({static_cast<const char*>(letters), size});
    self.records_.letters_.insert(self.records_.letters_.end(), cell.begin(), cell.end());
    self.records_.bounds_.push_back(self.records_.letters_.size());
  }

  static void end_row(int /*terminator*/, void* context) {
    auto& self = *static_cast<Parser*>(context);
    const auto& bounds = self.records_.bounds_;
    const Index end = std::ssize(bounds) - 1;
    if (bounds[end] > bounds[self.first_cell_]) {
      self.records_.rows_.push_back(
          {self.first_cell_, end - self.first_cell_, self.row_line_, self.place_});
    }
    self.first_cell_ = end;
    ++self.place_;
    self.row_line_ = 0;
  }

  Records& records_;
  bool spaced_;
  csv_parser parser_{};
  std::string line_;
  Index first_cell_ = 0;
  Index row_line_ = 0;
  Index place_ = 0;
};

Records::Records(std::string_view text, char separator, Index first_line, Index limit) {
  // Growing by copies takes longer than parsing.
  if (limit >= std::ssize(text)) {
    const Index cells = std::ranges::count(text, separator) + std::ranges::count(text, '\n') + 2;
    require_memory(static_cast<double>(text.size() + 16 * cells), "reading the table");
    letters_.reserve(text.size());
    bounds_.reserve(cells);
  }
  Parser parser(*this, separator, text.size());
  for (Index line = first_line; !text.empty() && size() < limit; ++line) {
    parser.feed(take_line(text), line);
  }
  open_quote_ = parser.open_line();
}

Index Records::extent(Index row) const {
  Index cols = width(row);
  while (cols > 0 && cell(row, cols - 1).empty()) --cols;
  return cols;
}

Index usual_width(const Records& records) {
  std::map<Index, Index> counts{{0, 0}};
  Index usual = 0;
  for (Index row = 0; row < std::min(records.size(), kSampleRows); ++row) {
    if (++counts[records.width(row)] >= counts[usual]) usual = records.width(row);
  }
  return usual;
}

char detect_separator(std::string_view text) {
  text = text.substr(0, text.find_first_of("\r\n", kSampleBytes));
  char best = ',';
  double best_score = 0;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    const Fit fit = fit_of(text, separator);
    // Spaces are common inside text, so they displace a real separator only between numbers.
    if (separator == ' ' && best_score > 0 && fit.numeric < 1) continue;
    if (fit.even + fit.numeric > best_score) {
      best = separator;
      best_score = fit.even + fit.numeric;
    }
  }
  return best;
}

bool is_number(std::string_view cell) {
  return !is_missing(cell) && (parse_number(cell, '.') || parse_number(cell, ','));
}

bool is_missing(std::string_view cell) {
  static constexpr std::array<std::string_view, 13> kWords{
      "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "-nan", "NAN", "NULL", "null", "?"};
  return std::ranges::find(kWords, cell) != kWords.end();
}

}  // namespace tangentia::io
