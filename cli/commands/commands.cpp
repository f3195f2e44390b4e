#include "commands/commands.hpp"

#include "output/terminal.hpp"
#include "workflow/settings.hpp"

namespace tangentia::cli {

void add_data_flags(FlagList& list, Options& options, bool with_target) {
  add_file_flags(list, options.data);
  add_sphere_flags(list, options.data.sphere);
  if (with_target) add_target_flags(list, options.data);
}

void add_workflow_flags(FlagList& list, Options& options, const workflow::Interface& interface) {
  add_option_flags(list, workflow::network_table(), options.network);
  add_option_flags(list, interface.options, options.values);
}

Answer run_workflow(const Options& options, const workflow::Net& net,
                    const workflow::Problem& problem,
                    const std::function<Answer(const workflow::Request&)>& work) {
  const Terminal terminal(options);
  const std::optional<workflow::Net> shaped = shaped_net(net, problem);
  return work(
      {.given = options.values,
       .net = shaped ? *shaped : net,
       .problem = problem,
       .execution = terminal.execution(),
       .say = [&](const std::string& line) { terminal.say(line); },
       .wants_fields = options.json || !options.out.empty(),
       .wants_charts = !(options.report.empty() && options.plot.empty() && options.csv.empty()),
       .is_command = true});
}

}  // namespace tangentia::cli
