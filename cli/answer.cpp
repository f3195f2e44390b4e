#include "answer.hpp"

#include <algorithm>
#include <cstdio>
#include <format>
#include <print>
#include <ranges>
#include <system_error>
#include <utility>

#include "io/text.hpp"

namespace tangentia::cli {
namespace {

constexpr std::size_t kPrintedAtOnce = 1U << 16U;

// UTF-8's continuation bytes take no room.
std::size_t letters(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return byte >> 6U != 2; });
}

void print_table(const TextTable& table) {
  auto widths = table.headings | std::views::transform(letters) | std::ranges::to<std::vector>();
  for (const auto& row : table.rows) {
    for (auto&& [width, cell] : std::views::zip(widths, row))
      width = std::max(width, letters(cell));
  }
  std::string text = "\n";
  const auto add_row = [&](const std::vector<std::string>& row) {
    std::string line;
    for (const auto& [cell, width] : std::views::zip(row, widths))
      line += std::format("  {:>{}}", cell, width);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    if (text.size() > kPrintedAtOnce) print_text(std::exchange(text, {}));
  };
  add_row(table.headings);
  std::ranges::for_each(table.rows, add_row);
  print_text(text);
}

}  // namespace

void print_text(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the answer");
  }
}

void print_answer(Answer& answer, bool as_json) {
  if (as_json) {
    Json json = std::move(answer.json);
    json["notes"] = answer.notes;
    print_text(json.dump(2, ' ', false, Json::error_handler_t::replace));
    return print_text("\n");
  }
  print_text(io::joined(answer.lines, "\n") + '\n');
  std::ranges::for_each(answer.tables, print_table);
  if (!answer.notes.empty()) print_text(std::format("\n{}\n", io::joined(answer.notes, "\n")));
}

void print_aside(const Answer& answer) {
  for (const auto* lines : {&answer.lines, &answer.notes}) {
    for (const std::string& line : *lines) std::println(stderr, "{}", line);
  }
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
  if (found.size() <= kShown + 1) return io::joined(found, ", ");
  return std::format("{}, ..., {}", io::joined(std::span(found).first(kShown), ", "), found.back());
}

std::string network_note(const DescribedNetwork& network) {
  return "Network: " + network.description + ".";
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

}  // namespace tangentia::cli
