#include "workflow/answer.hpp"

#include <algorithm>

namespace tangentia::workflow {
namespace {

// UTF-8's continuation bytes take no room.
std::size_t letters(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return byte >> 6U != 2; });
}

void add_table(const TextTable& table, std::string& text) {
  std::vector<std::size_t> widths(table.at(0).size());
  for (const auto& row : table) {
    for (auto&& [width, cell] : std::views::zip(widths, row))
      width = std::max(width, letters(cell));
  }
  text += '\n';
  for (const auto& row : table) {
    for (const auto& [cell, width] : std::views::zip(row, widths))
      text += std::format("  {:>{}}", cell, width);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
}

}  // namespace

std::string Words::text() const {
  std::string text = joined(lines, "\n") + '\n';
  for (const TextTable& table : tables) add_table(table, text);
  if (!notes.empty()) text += std::format("\n{}\n", joined(notes, "\n"));
  return text;
}

bool is_decade(Index step) {
  while (step >= 10 && step % 10 == 0) step /= 10;
  return step <= 1;
}

std::string listed_positions(Index count, const std::function<bool(Index)>& holds) {
  constexpr std::size_t kShown = 4;
  std::vector<Index> found;
  for (Index i = 0; i < count; ++i) {
    if (holds(i)) found.push_back(i);
  }
  if (found.size() <= kShown + 1) return joined(found, ", ");
  return std::format("{}, ..., {}", joined(std::span(found).first(kShown), ", "), found.back());
}

std::string duration(double seconds) {
  constexpr std::pair<double, const char*> kUnits[] = {
      {86'400, "days"}, {3600, "h"}, {60, "min"}, {1, "s"}, {1e-3, "ms"}};
  for (const auto& [size, unit] : kUnits) {
    if (seconds >= size) return std::format("{:.3g} {}", seconds / size, unit);
  }
  return std::format("{:.3g} us", seconds * 1e6);
}

std::string percent(double share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return std::format("{:.1f}%", 100 * std::max(share, 0.0));
}

}  // namespace tangentia::workflow
