#pragma once

#include "answer.hpp"
#include "options.hpp"

namespace tangentia::cli {

/// The network and the scaled data that the flags describe.
struct Problem {
  Network network;
  Matrix x;
  Matrix y;
  Matrix test_x;  ///< Without rows if there are no test points.
  Matrix test_y;
  bool classes = false;
};

/// Adds the `--label-noise`, if there is any, to the training target.
void add_label_noise(const DataFlags& flags, Problem& problem);

/// Adds what it did to the answer's notes. Without `needs_target`, y has no columns.
Problem load_problem(const Options& options, bool needs_target, Answer& answer);

/// Refuses an output path that is one of the input files, or whose folder does not exist.
void check_output(const std::string& path, const Options& options);

}  // namespace tangentia::cli
