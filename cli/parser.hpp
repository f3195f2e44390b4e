#pragma once

#include <span>

#include "commands.hpp"

namespace tangentia::cli {

/// Fills in `options` and returns the chosen command, or null once it has printed the help or the
/// version. Bad usage throws std::invalid_argument.
const Command* parse_arguments(int count, char** arguments, std::span<const Command> commands,
                               Options& options);

}  // namespace tangentia::cli
