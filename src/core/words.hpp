#pragma once

#include <format>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tangentia/matrix.hpp"

// Messages for people.

namespace tangentia {

/// Reports bad input or usage.
template <class... Args>
[[noreturn]] void refuse(std::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(std::format(format, std::forward<Args>(args)...));
}

/// Runs the action, and puts `subject` before the message of any refusal.
template <class Action>
auto about(std::string_view subject, const Action& action) {
  try {
    return action();
  } catch (const std::invalid_argument& error) {
    refuse("{}: {}", subject, error.what());
  }
}

inline std::string with_commas(Index value) {
  if (std::abs(value) < 1000) return std::to_string(value);
  return std::format("{},{:03}", with_commas(value / 1000), std::abs(value % 1000));
}

/// "1 row", "1,200 rows".
inline std::string counted(Index count, std::string_view noun) {
  const std::string_view ending = noun.ends_with('s') ? "es" : "s";
  return std::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : ending);
}

/// The items as `std::format` writes them, with `separator` between.
template <class Items>
std::string joined(const Items& items, std::string_view separator) {
  std::string text;
  for (const auto& [i, item] : std::views::enumerate(items))
    text += std::format("{}{}", i > 0 ? separator : "", item);
  return text;
}

/// The non-empty pieces between any of the separators.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = text.find_first_not_of(separators); begin != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, begin);
    pieces.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return pieces;
}

}  // namespace tangentia
