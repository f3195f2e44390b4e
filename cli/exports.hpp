#pragma once

#include "answer.hpp"
#include "options.hpp"

// --report, --plot and --csv.

namespace tangentia::cli {

/// Refuses what could not be written, before any work is done.
void check_exports(const Options& options);

void write_exports(const Answer& answer, const Options& options);

/// Without gnuplot, it says so and writes nothing.
void write_plot(const std::string& path, std::span<const Chart> charts, const std::string& caption);

}  // namespace tangentia::cli
