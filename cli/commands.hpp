#pragma once

#include "answer.hpp"
#include "flags.hpp"
#include "options.hpp"

namespace tangentia::cli {

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;  ///< Arguments.
  void (*add_flags)(FlagList&, Options&);
  Answer (*run)(const Options&);
  bool splits_work = false;  ///< Between MPI ranks.
};

Command forecast_command();
Command train_command();
Command sweep_command();
Command predict_command();
Command tune_command();
Command spectrum_command();
Command bounds_command();
Command kernel_command();
Command reproduce_command();

}  // namespace tangentia::cli
