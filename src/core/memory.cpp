#include "core/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <new>

#include "core/container.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "tangentia/execution.hpp"

namespace tangentia {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20U;

constexpr double kSafeShare = 0.8;
// Of a limit, for small arrays, stacks and the allocator's own waste.
constexpr double kUncountedShare = 0.04;
// Asking the system takes longer than filling this much.
constexpr double kUncheckedBytes = 4e6;

// Address space for a buffer of OpenBLAS, and for a thread's stack and heap.
constexpr double kLateBytes = 2.5e8;

std::atomic<double> chosen_limit{0};
std::atomic<int> sharing_processes{1};

// `ulimit -d` counts nearly the same reservations as `ulimit -v`.
rlim_t address_limit() {
  rlimit all{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &all);
  getrlimit(RLIMIT_DATA, &data);
  return std::min(all.rlim_cur, data.rlim_cur);
}

double page_size() { return static_cast<double>(sysconf(_SC_PAGESIZE)); }

double machine_memory() {
  static const double kBytes = std::min(Container::own().memory_limit(),
                                        static_cast<double>(sysconf(_SC_PHYS_PAGES)) * page_size());
  return kBytes;
}

// What no process holds, or the system can take back from its caches.
double unused_memory(double enough) {
  const double kibibytes = sum_of_entries("/proc/meminfo", {"MemAvailable:"});
  return Container::own().unused_memory(kibibytes < 0 ? enough
                                                      : std::min(enough, 1024 * kibibytes));
}

// Asking takes as long as a tiny call, so an answer serves for a moment, less our own growth since.
double recently_unused(double enough, double resident) {
  constexpr std::chrono::milliseconds kFreshTime{5};
  thread_local std::chrono::steady_clock::time_point expiry;
  thread_local double with_our_own = 0;
  if (const auto now = std::chrono::steady_clock::now(); now >= expiry) {
    with_our_own = unused_memory(enough) + resident;
    expiry = now + kFreshTime;
  }
  return std::min(enough, with_our_own - resident);
}

struct Usage {
  double mapped = 0;
  double resident = 0;
};

Usage own_usage() {
  Usage pages;
  std::ifstream("/proc/self/statm") >> pages.mapped >> pages.resident;
  return {pages.mapped * page_size(), pages.resident * page_size()};
}

std::string size_text(double bytes) {
  if (bytes >= 999e9) return text(bytes / 1e12, " TB");
  return bytes < 999e6 ? text(bytes / 1e6, " MB") : text(bytes / 1e9, " GB");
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

bool has_address_limit() { return address_limit() != RLIM_INFINITY; }

double unmapped_bytes() { return static_cast<double>(address_limit()) - own_usage().mapped; }

double available_memory() {
  const auto [mapped, resident] = own_usage();
  const double unmapped = kSafeShare * (static_cast<double>(address_limit()) - mapped - kLateBytes);
  const double share = kSafeShare * machine_memory() / sharing_processes - resident;
  const double left =
      chosen_limit > 0
          ? chosen_limit * (1 - kUncountedShare) - resident
          : (1 - kUncountedShare) * recently_unused(share / (1 - kUncountedShare), resident);
  return std::max(std::min(left, unmapped), 0.0);
}

void limit_memory(double bytes, int sharers) {
  require_non_negative(bytes, "the memory limit");
  require_positive(sharers, "the number of processes");
  require(bytes <= machine_memory(), "the memory limit is ", size_text(bytes),
          ", but this process cannot have more than ", size_text(machine_memory()));
  chosen_limit = bytes;
  sharing_processes = sharers;
}

double memory_budget(const Execution& execution) {
  require_non_negative(execution.memory, "the memory");
  return std::min(execution.memory > 0 ? execution.memory : HUGE_VAL, available_memory());
}

void require_memory(double bytes, std::string_view what, const Execution& execution) {
  if (bytes < kUncheckedBytes && execution.memory == 0) return;
  const double budget = memory_budget(execution);
  require(bytes <= budget, what, " needs ", size_text(bytes), ", but only ", size_text(budget),
          " of the memory allowed is free; raise the memory limit, or ask for less");
}

}  // namespace tangentia
