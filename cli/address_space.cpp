#include "address_space.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <string_view>

namespace tangentia::cli {

void restart_without_idle_threads(char** arguments) {
  constexpr const char* kThreads = "OPENBLAS_NUM_THREADS";
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  const char* threads = std::getenv(kThreads);
  if (limit.rlim_cur == RLIM_INFINITY || (threads != nullptr && std::string_view(threads) == "1"))
    return;
  setenv(kThreads, "1", 1);
  execv("/proc/self/exe", arguments);
}

}  // namespace tangentia::cli
