#pragma once

#include <format>
#include <stdexcept>

namespace tangentia::io {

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

}  // namespace tangentia::io
