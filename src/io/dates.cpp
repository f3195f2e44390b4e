#include "io/dates.hpp"

#include <chrono>
#include <cstdlib>
#include <ctime>
#include <string>

#include "io/text.hpp"

namespace tangentia::io {

std::optional<double> parse_date(std::string_view text) {
  if (text.size() < 4 || !is_digit(text[0])) return std::nullopt;
  // strptime would take "16:9".
  const std::size_t colon = text.find(':');
  if (colon != std::string_view::npos && !(colon + 2 < text.size() && is_digit(text[colon + 2])))
    return std::nullopt;
  const std::string whole(text);
  const char* rest = whole.c_str();
  std::tm parts{.tm_mday = 1, .tm_year = 70};
  const auto take = [&](const char* format) {
    std::tm found = parts;
    const char* end = strptime(rest, format, &found);
    if (end == nullptr) return false;
    rest = end;
    parts = found;
    return true;
  };

  // Only a year of four digits shows which way round a date is.
  const bool has_date = text.find('-') == 4 && text.size() >= 7 && (take("%F") || take("%Y-%m"));
  const bool has_time = (!has_date || take("T") || take(" ")) && (take("%T") || take("%R"));
  double seconds = 0;
  if (has_time && (*rest == '.' || *rest == ',') && is_digit(rest[1])) {
    double unit = 0.1;
    for (++rest; is_digit(*rest); ++rest, unit /= 10) seconds += unit * (*rest - '0');
  }
  if (has_date && has_time && !take(" %z")) take(" UTC");
  const std::chrono::year_month_day date =
      std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (*rest != 0 || !date.ok()) return std::nullopt;
  seconds += 3600 * parts.tm_hour + 60 * parts.tm_min + parts.tm_sec - parts.tm_gmtoff;
  return std::chrono::sys_days(date).time_since_epoch().count() + seconds / 86'400;
}

}  // namespace tangentia::io
