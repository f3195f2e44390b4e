#pragma once

#include <format>
#include <stdexcept>

namespace tangentia::io {

/// Reports bad input or usage.
template <class... Args>
[[noreturn]] void refuse(std::format_string<Args...> format, Args&&... args) {
  throw std::invalid_argument(std::format(format, std::forward<Args>(args)...));
}

}  // namespace tangentia::io
