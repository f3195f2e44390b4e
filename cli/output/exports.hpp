#pragma once

#include "flags/options.hpp"

namespace tangentia::cli {

/// Refuses what could not be written, before any work is done.
void check_exports(const Options& options);
/// The same for an `--out` that takes a matrix.
void check_matrix_output(const Options& options, std::string_view extension = ".npy");

/// Prints the answer, and writes --report, --plot and --csv.
void write_answer(Answer answer, const Options& options);

/// Without gnuplot, it says so and writes nothing.
void write_plot(const std::string& path, std::span<const Chart> charts, const std::string& caption);

}  // namespace tangentia::cli
