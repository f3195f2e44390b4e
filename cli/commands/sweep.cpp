
#include "commands/checkpoint.hpp"
#include "commands/commands.hpp"
#include "data/samples.hpp"
#include "workflow/settings.hpp"

namespace tangentia::cli {
namespace {

void declare_sweep(FlagList& list, Options& options) {
  add_workflow_flags(list, options, workflow::sweep_interface());
  Flags flags(list, "Sweep");
  flags.text("--checkpoint", "FILE", options.checkpoint,
             "Keep the runs here, to resume or extend the sweep [a cache, until it is complete]");
  add_sphere_flags(list, options.data.sphere);
  Flags data(list, "Synthetic data");
  data.text("--target", "FORMULA", options.data.sphere.target,
            "May use k [sin(k*theta) on the circle, else zonal(k)]");
  data.toggle("--classes", options.data.read.classes, "Treat the target's values as classes");
  data.real("--label-noise", options.data.label_noise, "As in train");
}

// The flags that change what a single run gives.
Json run_settings(const Options& options) {
  auto given = options.given;
  for (const char* flag : {"--frequencies", "--repeats", "--fit-from", "--checkpoint"})
    given.erase(flag);
  std::erase_if(given, [](const auto& flag) { return is_general_flag(flag.first); });
  return given;
}

Answer answer_sweep(const Options& options) {
  const workflow::Net net = workflow::make_net(options.network, for_sweeps);
  DataFlags data = options.data;
  if (data.sphere.target.empty()) {
    data.sphere.target = data.sphere.dimension.value_or(2) == 2 ? "sin(k*theta)" : "zonal(k)";
  }
  const auto draw = [&data](Index frequency, std::uint64_t seed) {
    Data drawn;
    draw_samples(data, true, frequency, seed, drawn);
    add_label_noise(data, seed, drawn);
    return Samples{std::move(drawn.x), std::move(drawn.y)};
  };
  if (std::ranges::contains(options.values.counts("frequencies"), 0) &&
      data.sphere.target == "sin(k*theta)") {
    refuse("sin(k*theta) is zero at k = 0; start from 1, or give --target 'cos(k*theta)'");
  }

  std::optional<Checkpoint> checkpoint;
  SweepOptions progress;
  if (options.is_first_rank()) {
    progress.finished = checkpoint.emplace(options.checkpoint, run_settings(options)).runs();
    progress.on_run = [&](const SweepRun& run) { checkpoint->add(run); };
  }
  Answer answer = run_workflow(options, net, {}, [&](const workflow::Request& request) {
    return run_sweep(request, draw, describe_samples(data.sphere), progress);
  });
  const std::string note = checkpoint ? checkpoint->close(!answer.cancelled) : "";
  if (!note.empty()) answer.notes.push_back(note);
  return answer;
}

}  // namespace

Command sweep_command() {
  return {"sweep",
          "How does the time grow with the frequency?",
          {"--frequencies 2..16 --repeats 3", "--sphere 3 --frequencies 1..8",
           "--net standard --depth 5 --frequencies 1..6 --checkpoint runs.json"},
          declare_sweep,
          answer_sweep,
          true};
}

}  // namespace tangentia::cli
