#pragma once

#include <optional>
#include <string_view>

namespace tangentia::io {

/// Days since 1970, of an ISO 8601 month, date, or date and time; or the share of a day, of a time
/// alone. A time without a zone is taken as UTC.
std::optional<double> parse_date(std::string_view text);

}  // namespace tangentia::io
