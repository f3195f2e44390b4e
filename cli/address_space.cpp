#include "address_space.hpp"

#include <unistd.h>

#include <cstdlib>
#include <string_view>

#include "core/memory.hpp"

namespace tangentia::cli {

void restart_without_idle_threads(char** arguments) {
  constexpr const char* kThreads = "OPENBLAS_NUM_THREADS";
  const char* threads = std::getenv(kThreads);
  if (!has_address_limit() || (threads != nullptr && std::string_view(threads) == "1")) return;
  setenv(kThreads, "1", 1);
  execv("/proc/self/exe", arguments);
}

}  // namespace tangentia::cli
