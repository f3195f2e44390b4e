#include "io/libsvm.hpp"

#include <algorithm>
#include <cmath>

#include "io/errors.hpp"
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

}  // namespace

bool is_libsvm(std::string_view text) {
  // A row of zeros is a label alone, so the first few may show nothing.
  for (int line = 0; line < 100 && !text.empty(); ++line) {
    const auto fields = take_fields(text);
    if (fields.size() > 1) return parse_entry(fields[1], 0) && parse_entry(fields.back(), 0);
  }
  return false;
}

SparseRows read_libsvm(std::string_view text, Index limit, Index features) {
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
  if (entries.empty()) refuse("the rows have no features");
  const Index base = std::min<Index>(1, std::ranges::min(entries, {}, &Entry::index).index);
  features = std::max(features, std::ranges::max(entries, {}, &Entry::index).index + 1 - base);
  Matrix values(std::ssize(labels), features + 1);
  for (const Entry& entry : entries) values(entry.row, entry.index - base) = entry.value;
  for (Index row = 0; row < values.rows(); ++row) values(row, features) = labels[row];
  return {std::move(values), !trim(text).empty()};
}

}  // namespace tangentia::io
