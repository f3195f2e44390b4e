#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tangentia/matrix.hpp"

namespace tangentia {

struct Progress {
  std::string_view stage;  ///< What is being computed, in a few words.
  double fraction = 0;     ///< Estimated share of this stage that is done.
};

/// Processes that make the same call with the same arguments, and share its work. They must run
/// the same build on the same instruction set, so that they take the same decisions.
class Ranks {
 public:
  virtual ~Ranks() = default;
  [[nodiscard]] virtual int count() const = 0;
  [[nodiscard]] virtual int own() const = 0;
  /// Replaces each value by its sum over all ranks, to the same bits on each.
  virtual void sum(std::span<double> values) const = 0;
};

/// The resources that one call may use. Results do not depend on the number of threads, and on the
/// rest only within their accuracy.
struct Execution {
  int threads = 0;  ///< 0 takes `default_threads()`.
  /// Bytes for the Gram matrix and its solver, beside the arguments. 0 takes `available_memory()`.
  double memory = 0;
  /// Called often, on the calling thread. Return false to cancel, unless there are `ranks`.
  std::function<bool(const Progress&)> progress{};
  const Ranks* ranks = nullptr;  ///< They split the tiles of Gram matrices, and a sweep's runs.
};

/// Thrown by a cancelled call that has no partial result to return.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

/// The cores that this process may run on, within its container's CPU quota and OMP_NUM_THREADS.
/// The machine's cores and the quota are split between `sharers` processes.
[[nodiscard]] int default_threads(int sharers = 1);

/// The number of workers for a requested thread count, where 0 means the default.
[[nodiscard]] int worker_count(int threads);

/// Bytes that this process may still allocate: its limit, less what it holds. By default the limit
/// is 80% of the machine's memory, or of a lower container or address-space limit, and leaves other
/// processes, of the machine and of the container, what they hold.
[[nodiscard]] double available_memory();

/// Sets that limit for the whole process. 0 gives it the default, split between `sharers`
/// processes.
void limit_memory(double bytes, int sharers = 1);

/// `execution.memory` or `available_memory()`, whichever is less.
[[nodiscard]] double memory_budget(const Execution& execution);

/// Throws std::invalid_argument, naming `what`, if `bytes` exceeds the budget.
void require_memory(double bytes, std::string_view what, const Execution& execution = {});

/// The instruction sets that this build and this processor share, fastest first.
[[nodiscard]] std::vector<std::string> instruction_sets();
[[nodiscard]] std::string active_instruction_set();
/// Selects one of `instruction_sets()` for the whole process. Call it while nothing is computing.
void use_instruction_set(std::string_view name);

[[nodiscard]] std::string_view version();

}  // namespace tangentia
