#include "commands.hpp"
#include "samples.hpp"
#include "sweep_answer.hpp"
#include "tangentia/verify.hpp"
#include "training.hpp"

namespace tangentia::cli {
namespace {

void declare_sweep(FlagList& list, Options& options) {
  Flags flags(list, "Sweep");
  flags.parsed("--frequencies", "LIST", options.frequencies, "Such as 1..30 or 2..30..2 [2..16]",
               parse_counts);
  flags.count("--repeats", options.repeats, "Runs at each frequency [1]");
  flags.count("--fit-from", options.fit_from, "The lowest frequency in the fitted exponent [1]");
  flags.text("--checkpoint", "FILE", options.checkpoint,
             "Keep the runs here, to resume or extend the sweep [a cache, until it is complete]");
  add_sphere_flags(list, options.data.sphere);
  Flags data(list, "Synthetic data");
  data.text("--target", "FORMULA", options.data.sphere.target,
            "May use k [sin(k*theta) on the circle, else zonal(k)]");
  data.toggle("--classes", options.data.read.classes, "Treat the target's values as classes");
  data.real("--label-noise", options.data.label_noise, "As in train");
  add_network_flags(list, options.network);
  add_learning_flags(list, options.learning, "20000", "float32 where its rounding is harmless");
  add_optimizer_flags(list, options.learning);
  add_kernel_flags(list, options.kernel, "");
}

// The flags that change what a single run gives.
Json run_settings(const Options& options) {
  auto given = options.given;
  for (const char* flag : {"--frequencies", "--repeats", "--fit-from", "--checkpoint"})
    given.erase(flag);
  std::erase_if(given, [](const auto& flag) { return is_general_flag(flag.first); });
  return given;
}

Answer run_sweep(const Options& options) {
  const DescribedNetwork described = make_network(for_sweeps(options.network));
  DataFlags data = options.data;
  if (data.sphere.target.empty()) {
    data.sphere.target = data.sphere.dimension.value_or(2) == 2 ? "sin(k*theta)" : "zonal(k)";
  }
  SweepOptions settings{
      .frequencies = options.frequencies.empty() ? parse_counts("2..16") : options.frequencies,
      .training = train_options(options),
      .kernel = options.kernel.kind};
  take(settings.repeats, options.repeats);
  take(settings.fit_from, options.fit_from);
  const auto draw = [&data](Index frequency, std::uint64_t seed) {
    Problem problem{.network = {.seed = seed}};
    draw_samples(data, true, frequency, problem);
    add_label_noise(data, problem);
    return Samples{std::move(problem.x), std::move(problem.y)};
  };
  if (std::ranges::min(settings.frequencies) == 0 && data.sphere.target == "sin(k*theta)") {
    io::refuse("sin(k*theta) is zero at k = 0; start from 1, or give --target 'cos(k*theta)'");
  }

  Answer answer;
  answer.notes = {"Data: " + describe_samples(data.sphere), network_note(described)};
  if (!is_forecastable(settings.training)) {
    answer.notes.emplace_back(
        "There is no forecast: it describes full-batch gradient descent "
        "on a squared loss, stopped by --tolerance.");
  }
  const Terminal terminal(options);
  const Sweep result = sweep_with_checkpoint(described.network, draw, settings, options.checkpoint,
                                             run_settings(options), terminal.execution(), answer);
  describe_sweep(result, described.network, settings, answer);
  return answer;
}

}  // namespace

Command sweep_command() {
  return {"sweep",
          "How does the time grow with the frequency?",
          {"--frequencies 2..16 --repeats 3", "--sphere 3 --frequencies 1..8",
           "--net standard --depth 5 --frequencies 1..6 --checkpoint runs.json"},
          declare_sweep,
          run_sweep,
          true};
}

}  // namespace tangentia::cli
