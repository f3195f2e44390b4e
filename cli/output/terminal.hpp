#pragma once

#include "flags/options.hpp"

namespace tangentia::cli {

/// While it lives, it shows the progress and the time left: as a bar if standard error is a
/// terminal, and otherwise in a line each minute. In a lone process it turns the first Ctrl-C into
/// a request to cancel. A second one ends the process.
class Terminal {
 public:
  explicit Terminal(const Options& options);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  [[nodiscard]] const Execution& execution() const { return execution_; }

  /// Prints a line to standard error, above the progress bar.
  void say(const std::string& line) const;

 private:
  bool update(const Progress& progress);

  Execution execution_;
  bool silent_;
  bool interactive_;
  bool drawn_ = false;
  workflow::Stopwatch since_drawn_;
  std::string stage_;
  double first_fraction_ = 0;  ///< Of the stage, when `since_stage_` began.
  workflow::Stopwatch since_stage_;
};

}  // namespace tangentia::cli
