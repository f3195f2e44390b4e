#pragma once

#include <format>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "core/words.hpp"

namespace tangentia::io {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view trim(std::string_view text);

/// Removes the first line, whichever way it ends, from `text` and returns it without its ending.
std::string_view take_line(std::string_view& text);

/// The text in Unicode's composed form, or nothing if it is not UTF-8.
std::optional<std::string> composed(std::string_view text);

/// The same for all spellings that differ only in case, letter width or a final full stop.
std::string folded(std::string_view text);

/// In quotes, shortened, and without control characters, for a message.
std::string quote(std::string_view text);

/// The first few items for a message, each as `show` words it.
template <class Items, class Show = std::identity>
std::string listed(const Items& items, const Show& show = {}, Index most = 12) {
  return joined(items | std::views::take(most) | std::views::transform(show), ", ") +
         (std::ssize(items) > most ? ", ..." : "");
}

/// The shortest text that reads back as `value`, with an exponent only if it is huge or tiny.
std::string number_text(double value);

/// Digits alone.
std::optional<Index> parse_whole_number(std::string_view text);

/// A number as C writes it, with an optional plus sign. It may be infinite or NaN.
std::optional<double> parse_number(std::string_view text);

/// A number as people write it, with `mark` before its decimals. The other of point and comma, a
/// space or an apostrophe may separate thousands.
std::optional<double> parse_number(std::string_view text, char mark);

}  // namespace tangentia::io
