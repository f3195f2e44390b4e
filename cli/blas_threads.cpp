#include "blas_threads.hpp"

#include <sched.h>

namespace tangentia::cli {
namespace {

cpu_set_t allowed_cores;

void keep_one_core() {
  if (sched_getaffinity(0, sizeof allowed_cores, &allowed_cores) != 0) return;
  cpu_set_t own{};
  CPU_SET(sched_getcpu(), &own);
  sched_setaffinity(0, sizeof own, &own);
}

// The loader calls this before it initialises any library, when the environment cannot yet be set.
[[gnu::used, gnu::section(".preinit_array")]] constinit void (*before_libraries)() = keep_one_core;

}  // namespace

void restore_cores() { sched_setaffinity(0, sizeof allowed_cores, &allowed_cores); }

}  // namespace tangentia::cli
