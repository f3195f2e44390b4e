#pragma once

#include <span>

#include "flags/flags.hpp"

namespace tangentia::cli {

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;  ///< Arguments.
  void (*add_flags)(FlagList&, Options&);
  Answer (*run)(const Options&);
  bool splits_work = false;  ///< Between MPI ranks.
};

/// Fills in `options` and returns the chosen command, or null once it has printed the help or the
/// version. Bad usage throws std::invalid_argument.
const Command* parse_arguments(int count, char** arguments, std::span<const Command> commands,
                               Options& options);

}  // namespace tangentia::cli
