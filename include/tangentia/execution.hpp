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

/// The resources that one call may use. Results do not depend on the number of threads.
struct Execution {
  int threads = 0;    ///< 0 uses every core this process may run on.
  double memory = 0;  ///< Bytes of Gram matrix to store; 0 takes half of `available_memory()`.
  /// Called often, on the calling thread. Return false to cancel.
  std::function<bool(const Progress&)> progress{};
};

/// Thrown by a cancelled call that has no partial result to return.
class Cancelled : public std::runtime_error {
 public:
  Cancelled() : std::runtime_error("cancelled") {}
};

/// Bytes this process may use: the machine's memory, or a lower container or address-space limit.
[[nodiscard]] double available_memory();

/// `execution.memory`, or its default.
[[nodiscard]] double memory_budget(const Execution& execution);

/// Throws std::invalid_argument, naming `what`, if `bytes` exceeds `available_memory()`.
void require_memory(double bytes, std::string_view what);

/// The instruction sets that this build and this processor share, fastest first.
[[nodiscard]] std::vector<std::string> instruction_sets();
[[nodiscard]] std::string active_instruction_set();
/// Selects one of `instruction_sets()` for the whole process. Call it while nothing is computing.
void use_instruction_set(std::string_view name);

[[nodiscard]] std::string_view version();

}  // namespace tangentia
