#include "terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

namespace tangentia::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval{150};
constexpr int kBarWidth = 30;

std::atomic<bool> interrupted{false};

void on_interrupt(int /*signal*/) {
  interrupted = true;
  std::signal(SIGINT, SIG_DFL);
}

}  // namespace

Terminal::Terminal(const Options& options)
    : execution_{options.threads, options.memory,
                 [this](const Progress& progress) { return update(progress); }},
      interactive_(isatty(STDERR_FILENO) != 0) {
  std::signal(SIGINT, on_interrupt);
}

Terminal::~Terminal() {
  std::signal(SIGINT, SIG_DFL);
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void Terminal::say(const std::string& line) const {
  fmt::print(stderr, "{}{}\n", drawn_ ? "\r\033[K" : "", line);
}

bool Terminal::update(const Progress& progress) {
  if (interactive_ && std::chrono::steady_clock::now() - last_drawn_ >= kRedrawInterval) {
    const std::string filled(static_cast<std::size_t>(progress.fraction * kBarWidth), '#');
    fmt::print(stderr, "\r[{:<{}}] {:3.0f}% {}\033[K", filled, kBarWidth, 100 * progress.fraction,
               progress.stage);
    last_drawn_ = std::chrono::steady_clock::now();
    drawn_ = true;
  }
  return !interrupted;
}

}  // namespace tangentia::cli
