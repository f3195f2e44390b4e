#include "io/text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <format>
#include <memory>

namespace tangentia::io {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kQuotedLength = 40;

std::optional<std::string> normalized(std::string_view text, int options) {
  if (text.empty()) return "";
  utf8proc_uint8_t* result = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                   &result, static_cast<utf8proc_option_t>(options | UTF8PROC_COMPOSE));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  if (size < 0) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(result), size);
}

bool take_prefix(std::string_view& text, std::initializer_list<std::string_view> prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return digits;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto blank = [](char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
  };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view take_line(std::string_view& text) {
  // In stretches, so that a file with only one of the endings is not searched to its end each time.
  constexpr std::size_t kStretch = 1024;
  std::size_t end = 0;
  for (std::size_t found = kStretch; found == kStretch; end += found) {
    const std::string_view part = text.substr(end, kStretch);
    found = std::min({part.find('\n'), part.find('\r'), part.size()});
  }
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(line.size());
  take_prefix(text, {"\r\n", "\n", "\r"});
  return line;
}

std::optional<std::string> composed(std::string_view text) { return normalized(text, 0); }

std::string folded(std::string_view text) {
  const std::string result = normalized(text, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE)
                                 .value_or(std::string(text));
  std::string_view core = trim(result);
  if (core.ends_with('.')) core.remove_suffix(1);
  return std::string(core);
}

std::string quote(std::string_view text) {
  std::size_t length = std::min(text.size(), kQuotedLength);
  while (length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80)
    ++length;
  std::string shown(text.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  return std::format("'{}{}'", shown, length < text.size() ? "..." : "");
}

std::string number_text(double value) {
  if (std::abs(value) < 1e-4 || std::abs(value) >= 1e16) return std::format("{}", value + 0.0);
  std::array<char, 32> letters{};
  return {letters.data(),
          std::to_chars(letters.begin(), letters.end(), value, std::chars_format::fixed).ptr};
}

std::optional<Index> parse_whole_number(std::string_view text) {
  Index value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < 0) return std::nullopt;
  return value;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end()) return std::nullopt;
  // from_chars gives no value out of range, where strtod gives zero or infinity.
  return error == std::errc() ? value : std::strtod(std::string(text).c_str(), nullptr);
}

std::optional<double> parse_number(std::string_view text, char mark) {
  const std::string_view other = mark == '.' ? "," : ".";
  std::string plain = take_prefix(text, {"-", "\u2212"}) ? "-" : "";
  if (plain.empty()) take_prefix(text, {"+"});
  const std::string_view leading = take_digits(text);
  plain += leading;
  if (!leading.empty() && leading.size() <= 3 && leading[0] != '0') {
    while (take_prefix(text, {other, " ", "'", "\u2019", "\u00A0", "\u202F"})) {
      const std::string_view group = take_digits(text);
      if (group.size() != 3) return std::nullopt;
      plain += group;
    }
  }
  if (text.find(other) != std::string_view::npos || text.starts_with('-')) return std::nullopt;
  plain += text;
  std::ranges::replace(plain, mark, '.');
  return parse_number(plain);
}

}  // namespace tangentia::io
