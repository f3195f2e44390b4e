#include "core/container.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace tangentia {
namespace {

// Version 1 writes the absence of a limit as a number near 2^63.
constexpr double kUnlimited = 1e18;

// 0 if the file is missing or says "max".
double number_in(const std::filesystem::path& file) {
  double number = 0;
  std::ifstream(file) >> number;
  return number;
}

}  // namespace

// A group's limit binds all the groups below it, so every ancestor counts.
Container::Container(const std::filesystem::path& root)
    : cores_(HUGE_VAL), memory_limit_(HUGE_VAL) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t second = line.find(':', first);
    const std::string controllers = "," + line.substr(first, second - first) + ",";
    for (const std::string controller : {"", "cpu", "memory"}) {
      if (!controllers.contains("," + controller + ",")) continue;
      auto group = std::filesystem::path(line.substr(second + 1)).relative_path();
      for (bool more = true; more; group = group.parent_path()) {
        add_group(root / "sys/fs/cgroup" / controller / group, controller);
        more = !group.empty();
      }
    }
  }
}

void Container::add_group(const std::filesystem::path& folder, std::string_view controller) {
  const bool unified = controller.empty();
  double quota = 0;
  double period = 0;
  if (unified) {
    std::ifstream(folder / "cpu.max") >> quota >> period;
  } else {
    quota = number_in(folder / "cpu.cfs_quota_us");
    period = number_in(folder / "cpu.cfs_period_us");
  }
  if (quota > 0 && period > 0) cores_ = std::min(cores_, quota / period);

  const double limit = number_in(folder / (unified ? "memory.max" : "memory.limit_in_bytes"));
  if (limit <= 0 || limit > kUnlimited) return;
  memory_limit_ = std::min(memory_limit_, limit);
  limited_.push_back({folder, unified, limit});
}

const Container& Container::own() {
  static const Container kOwn;
  return kOwn;
}

double Container::unused_memory(double enough) const {
  for (const auto& [folder, unified, limit] : limited_) {
    const double free =
        limit - number_in(folder / (unified ? "memory.current" : "memory.usage_in_bytes"));
    if (free >= enough) continue;
    const auto table = folder / "memory.stat";
    const double cached = unified
                              ? sum_of_entries(table, {"active_file", "inactive_file"})
                              : sum_of_entries(table, {"total_active_file", "total_inactive_file"});
    enough = std::min(enough, free + std::max(cached, 0.0));
  }
  return enough;
}

double sum_of_entries(const std::filesystem::path& file,
                      std::initializer_list<std::string_view> names) {
  std::ifstream table(file);
  double sum = 0;
  std::size_t found = 0;
  for (std::string name; found < names.size() && table >> name;) {
    if (double number = 0; std::ranges::contains(names, name) && table >> number) {
      sum += number;
      ++found;
    }
  }
  return found > 0 ? sum : -1;
}

}  // namespace tangentia
