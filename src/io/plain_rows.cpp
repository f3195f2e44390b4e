#include "io/plain_rows.hpp"

#include <atomic>
#include <charconv>
#include <cmath>

#include "backend/cpu/parallel.hpp"
#include "io/text.hpp"

namespace tangentia::io {
namespace {

constexpr Index kTaskCells = 100'000;

bool parse_row(std::string_view line, char separator, std::span<double> values) {
  const char* next = line.begin();
  for (double& value : values) {
    if (&value != values.data()) {
      if (next == line.end() || *next != separator) return false;
      ++next;
    }
    const bool is_quoted = next != line.end() && *next == '"';
    const auto [end, error] = std::from_chars(is_quoted ? next + 1 : next, line.end(), value);
    if (error != std::errc() || !std::isfinite(value)) return false;
    if (is_quoted && (end == line.end() || *end != '"')) return false;
    next = is_quoted ? end + 1 : end;
  }
  return next == line.end();
}

}  // namespace

std::optional<Matrix> read_plain_rows(std::string_view text, char separator, Index cols,
                                      int threads) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = take_line(text);
    if (line.empty()) continue;
    if (std::ssize(line) < 2 * cols - 1) return std::nullopt;
    lines.push_back(line);
  }
  Matrix values = Matrix::uninitialized(std::ssize(lines), cols);
  const Index tasks = values.size() / kTaskCells + 1;
  std::atomic<bool> plain{true};
  parallel_for(tasks, threads, [&](Index task, int /*worker*/) {
    for (Index row = task * values.rows() / tasks;
         row < (task + 1) * values.rows() / tasks && plain; ++row) {
      if (!parse_row(lines[row], separator, values.row(row))) plain = false;
    }
  });
  if (!plain) return std::nullopt;
  return values;
}

}  // namespace tangentia::io
