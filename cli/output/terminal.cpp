#include "output/terminal.hpp"

#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <format>
#include <print>

namespace tangentia::cli {
namespace {

constexpr double kRedrawSeconds = 0.15;
constexpr double kLogSeconds = 60;
// A stage's pace is not known sooner.
constexpr double kPaceSeconds = 1;
constexpr int kBarWidth = 30;

std::atomic<bool> interrupted{false};

void on_interrupt(int /*signal*/) {
  interrupted = true;
  std::signal(SIGINT, SIG_DFL);
}

}  // namespace

Terminal::Terminal(const Options& options)
    : execution_{.threads = options.threads,
                 .progress = [this](const Progress& progress) { return update(progress); },
                 .ranks = options.ranks},
      silent_(!options.is_first_rank()),
      interactive_(isatty(STDERR_FILENO) != 0) {
  if (options.ranks == nullptr) std::signal(SIGINT, on_interrupt);
}

Terminal::~Terminal() {
  std::signal(SIGINT, SIG_DFL);
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void Terminal::say(const std::string& line) const {
  if (!silent_) std::println(stderr, "{}{}", drawn_ ? "\r\033[K" : "", line);
}

bool Terminal::update(const Progress& progress) {
  if (progress.stage != stage_ || progress.fraction < first_fraction_) {
    stage_ = progress.stage;
    first_fraction_ = progress.fraction;
    since_stage_ = {};
  }
  if (silent_ || since_drawn_.seconds() < (interactive_ ? kRedrawSeconds : kLogSeconds))
    return !interrupted;
  std::string status = std::format("{:3.0f}% {}", 100 * progress.fraction, progress.stage);
  if (since_stage_.seconds() >= kPaceSeconds && progress.fraction > first_fraction_) {
    const double left =
        since_stage_.seconds() * (1 - progress.fraction) / (progress.fraction - first_fraction_);
    status += std::format(", about {} left", workflow::duration(std::ceil(left)));
  }
  if (interactive_) {
    const std::string filled(static_cast<std::size_t>(progress.fraction * kBarWidth), '#');
    std::print(stderr, "\r[{:<{}}] {}\033[K", filled, kBarWidth, status);
    drawn_ = true;
  } else {
    say(status);
  }
  since_drawn_ = {};
  return !interrupted;
}

}  // namespace tangentia::cli
