#include "io/libsvm.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/words.hpp"
#include "io/dates.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

constexpr Index kMaxIndex = 1'000'000'000;

struct Entry {
  Index row;
  Index index;
  double value;
};

std::vector<std::string_view> take_fields(std::string_view& text) {
  const std::string_view line = take_line(text);
  std::vector<std::string_view> fields = split(line.substr(0, line.find('#')), " \t");
  std::erase_if(fields, [](std::string_view field) { return field.starts_with("qid:"); });
  return fields;
}

std::optional<Entry> parse_entry(std::string_view field, Index row) {
  const std::size_t colon = field.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const std::optional<Index> index = parse_whole_number(field.substr(0, colon));
  const std::optional<double> value = parse_number(field.substr(colon + 1));
  if (!index || !value || *index > kMaxIndex) return std::nullopt;
  return Entry{row, *index, *value};
}

// A list of several labels counts, so that it is refused as libsvm and not read as a table.
bool is_label(std::string_view field) {
  return !field.ends_with(',') && std::ranges::all_of(split(field, ","), [](std::string_view part) {
    return parse_number(part).has_value();
  });
}

// A file does not say whether it counts from 0, but one that is shifted by 1 overshoots at an end.
void check_base(IndexRange own, IndexRange training) {
  if (own.first == training.first || (own.first == 1 && own.last != training.last + 1)) return;
  refuse("its indices seem to count from {}, and the training file's from {}; save both alike",
         own.first, training.first);
}

}  // namespace

bool is_libsvm(std::string_view text, bool expected) {
  // A row of zeros is a label alone, and "10:30" may be a time of day, so one line may not tell.
  bool has_entries = false;
  bool has_hours = false;
  for (int line = 0; line < 100 && !text.empty(); ++line) {
    const auto fields = take_fields(text);
    if (fields.size() < 2) continue;
    if (!is_label(fields[0]) || !parse_entry(fields[1], 0) || !parse_entry(fields.back(), 0)) break;
    has_entries = true;
    if (expected || fields.size() > 2 || !parse_date(fields[1])) return true;
    has_hours |= fields[1].size() == 5;
  }
  return has_entries && !has_hours;
}

SparseRows read_libsvm(std::string_view text, Index limit, std::optional<IndexRange> training) {
  Vector labels;
  std::vector<Entry> entries;
  for (Index line = 1; !text.empty() && std::ssize(labels) < limit; ++line) {
    const auto fields = take_fields(text);
    if (fields.empty()) continue;
    const std::optional<double> label = parse_number(fields[0]);
    if (!label) refuse("line {}: the libsvm label {} is not a number", line, quote(fields[0]));
    for (std::size_t i = 1; i < fields.size(); ++i) {
      const std::optional<Entry> entry = parse_entry(fields[i], std::ssize(labels));
      if (!entry) refuse("line {}: {} is not libsvm's index:value", line, quote(fields[i]));
      if (i > 1 && entry->index <= entries.back().index) {
        refuse("line {}: libsvm indices must rise, but {} does not", line, quote(fields[i]));
      }
      entries.push_back(*entry);
    }
    labels.push_back(*label);
  }
  if (entries.empty() && !training) refuse("the rows have no features");

  IndexRange own;
  for (const Entry& entry : entries)
    own = {std::min(own.first, entry.index), std::max(own.last, entry.index)};
  if (training) check_base(own, *training);
  SparseRows rows{.indices = training.value_or(own), .cut = !trim(text).empty()};
  const auto [first, last] = rows.indices;
  rows.values = Matrix(std::ssize(labels), last - first + 2);
  for (const Entry& entry : entries) {
    if (entry.index <= last) {
      rows.values(entry.row, entry.index - first) = entry.value;
    } else if (!rows.unseen) {
      rows.unseen = entry.index;
    }
  }
  for (const auto [row, label] : std::views::enumerate(labels))
    rows.values(row, last - first + 1) = label;
  return rows;
}

}  // namespace tangentia::io
