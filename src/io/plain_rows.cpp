#include "io/plain_rows.hpp"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cmath>

#include "backend/cpu/parallel.hpp"
#include "io/records.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

constexpr Index kTaskCells = 100'000;

// Parses consecutive rows. Each `take_` removes a cell from the start of a line, if it is plain.
struct RowParser {
  char separator;
  std::string texts;
  bool has_gaps = false;
  bool has_points = false;

  bool parse(std::string_view line, const std::vector<bool>& is_text, std::span<double> values) {
    // A table leaves out a row of empty cells.
    if (std::ranges::all_of(line, [&](char letter) {
          return letter == separator || letter == '"' || trim({&letter, 1}).empty();
        }))
      return false;
    texts += '0';
    auto kind = is_text.begin();
    for (double& value : values) {
      if (&value != values.data()) {
        if (!line.starts_with(separator)) return false;
        line.remove_prefix(1);
      }
      if (!(*kind++ ? take_text(line, value) : take_number(line, value) || take_gap(line, value)))
        return false;
    }
    texts += '\n';
    return line.empty();
  }

  bool take_number(std::string_view& line, double& value) {
    const bool is_quoted = line.starts_with('"');
    const auto [end, error] = std::from_chars(line.begin() + is_quoted, line.end(), value);
    if (error != std::errc() || !std::isfinite(value)) return false;
    if (is_quoted && (end == line.end() || *end != '"')) return false;
    has_points = has_points || std::string_view(line.begin(), end).contains('.');
    line = {end + is_quoted, line.end()};
    return true;
  }

  bool take_gap(std::string_view& line, double& value) {
    const std::string_view cell = line.substr(0, line.find(separator));
    line.remove_prefix(cell.size());
    value = NAN;
    has_gaps = true;
    // A run of spaces is one separator.
    return separator != ' ' && is_missing(cell);
  }

  bool take_text(std::string_view& line, double& value) {
    // A quote inside a quoted cell is doubled.
    std::size_t end = 0;
    while (line.substr(end).starts_with('"')) {
      end = line.find('"', end + 1);
      if (end++ == std::string_view::npos) return false;
    }
    const std::string_view cell = line.substr(0, end > 0 ? end : line.find(separator));
    line.remove_prefix(cell.size());
    value = 0;
    (texts += separator) += cell;
    return separator != ' ' && (end > 0 || !cell.contains('"'));
  }
};

}  // namespace

std::optional<PlainRows> read_plain_rows(std::string_view text, char separator,
                                         const std::vector<bool>& is_text, int threads) {
  const Index cols = std::ssize(is_text);
  std::vector<std::string_view> lines;
  bool skips_lines = false;
  for (bool blank = false; !text.empty();) {
    const std::string_view line = take_line(text);
    blank = blank || line.empty();
    if (line.empty()) continue;
    if (std::ssize(line) < cols - 1) return std::nullopt;
    skips_lines = blank;
    lines.push_back(line);
  }
  PlainRows rows{Matrix::uninitialized(std::ssize(lines), cols)};
  const Index tasks = rows.numbers.size() / kTaskCells + 1;
  std::vector<RowParser> parsers(tasks);
  std::atomic<bool> plain{true};
  parallel_for(tasks, threads, [&](Index task, int /*worker*/) {
    RowParser parser{separator};
    for (Index row = task * std::ssize(lines) / tasks;
         row < (task + 1) * std::ssize(lines) / tasks && plain; ++row) {
      if (!parser.parse(lines[row], is_text, rows.numbers.row(row))) plain = false;
    }
    parsers[task] = std::move(parser);
  });
  const bool has_texts =
      std::ranges::contains(is_text, true) || std::ranges::any_of(parsers, &RowParser::has_gaps);
  // Messages about text and gaps name their lines.
  if (!plain || (has_texts && skips_lines)) return std::nullopt;
  rows.has_points = std::ranges::any_of(parsers, &RowParser::has_points);
  for (Index task = 0; task < tasks && has_texts; ++task) rows.texts += parsers[task].texts;
  return rows;
}

}  // namespace tangentia::io
