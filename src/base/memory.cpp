#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <new>

#include "base/require.hpp"
#include "tangentia/execution.hpp"

namespace tangentia {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20U;

double limit_in(const std::filesystem::path& file, double otherwise) {
  double limit = 0;
  return std::ifstream(file) >> limit ? std::min(limit, otherwise) : otherwise;
}

// A cgroup's limit binds all the groups below it, so every ancestor counts.
double container_limit(double limit) {
  const std::filesystem::path root = "/sys/fs/cgroup";
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == std::string::npos) continue;
    auto group = std::filesystem::path(line.substr(line.rfind(':') + 1)).relative_path();
    for (bool more = true; more; group = group.parent_path()) {
      limit = limit_in(
          unified ? root / group / "memory.max" : root / "memory" / group / "memory.limit_in_bytes",
          limit);
      more = !group.empty();
    }
  }
  return limit;
}

}  // namespace

void* detail::allocate_bytes(std::size_t size) {
  // Faulting in a Gram matrix in 4 KiB pages takes longer than computing it.
  const bool huge = size >= kHugePage;
  const std::size_t alignment = huge ? kHugePage : kCacheLine;
  size = (size / alignment + 1) * alignment;
  void* memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) throw std::bad_alloc();
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
  return memory;
}

void detail::free_bytes(void* memory) noexcept { std::free(memory); }

double available_memory() {
  static const double kMachine = container_limit(static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                                                 static_cast<double>(sysconf(_SC_PAGESIZE)));
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  return std::min(kMachine, static_cast<double>(address_space.rlim_cur));
}

double memory_budget(const Execution& execution) {
  return execution.memory > 0 ? execution.memory : available_memory() / 2;
}

void require_memory(double bytes, std::string_view what) {
  require(bytes <= available_memory(), std::setprecision(3), what, " needs ", bytes / 1e9,
          " GB, but this process may use ", available_memory() / 1e9, " GB; ask for a smaller one");
}

}  // namespace tangentia
