#pragma once

#include "data/loading.hpp"
#include "flags/parser.hpp"

namespace tangentia::cli {

// Each command declares its flags, gets its data, calls its workflow, and writes its own files.

Command forecast_command();
Command train_command();
Command sweep_command();
Command predict_command();
Command tune_command();
Command learning_curve_command();
Command spectrum_command();
Command bounds_command();
Command kernel_command();
Command reproduce_command();

/// The flags for data from a file or a sphere, with a target or without.
void add_data_flags(FlagList& list, Options& options, bool with_target);
/// Those of the network and of the workflow.
void add_workflow_flags(FlagList& list, Options& options, const workflow::Interface& interface);

/// Runs the work at the terminal, which shows its progress and takes Ctrl-C.
Answer run_workflow(const Options& options, const workflow::Net& net,
                    const workflow::Problem& problem,
                    const std::function<Answer(const workflow::Request&)>& work);

}  // namespace tangentia::cli
