#include <iostream>
#include <new>

#include "backend/mpi/world.hpp"
#include "blas_threads.hpp"
#include "commands/commands.hpp"
#include "output/exports.hpp"

namespace tangentia::cli {
namespace {

using mpi::Failure;
using mpi::World;

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

void share_machine(const World& world, const Command& command, Options& options) {
  if (!command.splits_work) refuse("{} runs in one process; start it without mpirun", command.name);
  const auto own_set =
      static_cast<double>(std::hash<std::string>{}(active_instruction_set()) % 1'000'000);
  double total = own_set;
  world.sum({&total, 1});
  if (total != own_set * world.count())
    refuse("the ranks have different instruction sets; choose one that all have, with --simd");
  options.ranks = &world;
  if (options.threads == 0) options.threads = default_threads(world.neighbours());
}

// Returns nothing for the help or the version.
std::optional<Answer> answer_for(int count, char** arguments, const World* world,
                                 Options& options) {
  const Command commands[] = {forecast_command(), train_command(),  sweep_command(),
                              predict_command(),  tune_command(),   learning_curve_command(),
                              spectrum_command(), bounds_command(), kernel_command(),
                              reproduce_command()};
  const Command* command = parse_arguments(count, arguments, commands, options);
  if (command == nullptr) return std::nullopt;
  if (!options.instruction_set.empty()) use_instruction_set(options.instruction_set);
  limit_memory(options.memory, world != nullptr ? world->neighbours() : 1);
  if (world != nullptr) share_machine(*world, *command, options);
  options.data.read.threads = options.threads;
  if (options.is_first_rank()) check_exports(options);
  return command->run(options);
}

template <class Work>
std::optional<Failure> failure_of(const Work& work) {
  try {
    work();
  } catch (const World::Stopped&) {
    return std::nullopt;
  } catch (const std::invalid_argument& error) {
    return Failure{kBadInput, error.what()};
  } catch (const std::bad_alloc&) {
    return Failure{kFailure, "out of memory; try fewer points (--limit) or a lower --memory"};
  } catch (const std::exception& error) {
    return Failure{kFailure, error.what()};
  }
  return std::nullopt;
}

int run(int count, char** arguments) {
  restore_cores();
  std::unique_ptr<World> world;
  Options options;
  std::optional<Answer> answer;
  std::optional<Failure> failure = failure_of([&] {
    if (mpi::is_one_of_several()) world = mpi::join_world();
    answer = answer_for(count, arguments, world.get(), options);
  });
  if (world) failure = world->finish(failure);
  // A launcher ends every rank as soon as one fails, which could be before the first has spoken.
  if (world && world->own() > 0) return 0;
  const bool cancelled = answer && answer->cancelled;
  if (answer && !failure) failure = failure_of([&] { write_answer(std::move(*answer), options); });
  if (!failure) return cancelled ? kFailure : 0;
  std::cerr << "tangentia: " << failure->message << '\n';
  return failure->status;
}

}  // namespace
}  // namespace tangentia::cli

int main(int count, char** arguments) { return tangentia::cli::run(count, arguments); }
