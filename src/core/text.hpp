#pragma once

#include <iomanip>
#include <sstream>
#include <string>

namespace tangentia {

/// The parts in a row, with three digits for each real number.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream stream;
  stream << std::setprecision(3);
  (stream << ... << parts);
  return stream.str();
}

}  // namespace tangentia
