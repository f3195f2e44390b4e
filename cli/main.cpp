#include <cstdio>
#include <exception>
#include <new>

#include "exports.hpp"
#include "parser.hpp"

namespace tangentia::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadInput = 2;

int run(int count, char** arguments) {
  const Command commands[] = {forecast_command(), train_command(),  sweep_command(),
                              predict_command(),  tune_command(),   spectrum_command(),
                              bounds_command(),   kernel_command(), reproduce_command()};
  Options options;
  const Command* command = parse_arguments(count, arguments, commands, options);
  if (command == nullptr) return 0;
  if (!options.instruction_set.empty()) use_instruction_set(options.instruction_set);
  options.learning.loss = options.learning.loss.value_or(options.network.default_loss());
  if (!options.given.contains("--kernel")) options.kernel.kind = options.network.default_kernel();
  check_exports(options);
  const Answer answer = command->run(options);
  if (options.csv != kStandardOutput) print_answer(answer, options.json);
  write_exports(answer, options);
  return answer.cancelled ? kFailure : 0;
}

int fail(const char* message, int status) {
  std::fprintf(stderr, "tangentia: %s\n", message);
  return status;
}

}  // namespace
}  // namespace tangentia::cli

int main(int count, char** arguments) {
  using namespace tangentia::cli;
  try {
    return run(count, arguments);
  } catch (const std::invalid_argument& error) {
    return fail(error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return fail("out of memory; try fewer points (--limit) or a lower --memory", kFailure);
  } catch (const std::exception& error) {
    return fail(error.what(), kFailure);
  }
}
