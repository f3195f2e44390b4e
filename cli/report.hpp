#pragma once

#include "answer.hpp"
#include "options.hpp"

namespace tangentia::cli {

struct Report {
  std::string html;  ///< One page that needs no other file and runs no script.
  bool lacks_charts = false;
};

Report make_report(const Answer& answer, const Options& options);

}  // namespace tangentia::cli
