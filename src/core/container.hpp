#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace tangentia {

/// What Linux's control groups, of either version, allow this process. Without a limit, a figure is
/// infinite.
class Container {
 public:
  /// `root` holds proc/ and sys/.
  explicit Container(const std::filesystem::path& root = "/");
  /// That of this process.
  static const Container& own();

  /// The CPU quota, which may be a fraction.
  [[nodiscard]] double cores() const { return cores_; }
  [[nodiscard]] double memory_limit() const { return memory_limit_; }
  /// The bytes that none of its processes holds, or that are caches of files, up to `enough`.
  [[nodiscard]] double unused_memory(double enough) const;

 private:
  struct MemoryGroup {
    std::filesystem::path folder;
    bool unified;
    double limit;
  };

  void add_group(const std::filesystem::path& folder, std::string_view controller);

  double cores_;
  double memory_limit_;
  std::vector<MemoryGroup> limited_;
};

/// The sum of the numbers that follow these names in a file such as /proc/meminfo, or else -1.
double sum_of_entries(const std::filesystem::path& file,
                      std::initializer_list<std::string_view> names);

}  // namespace tangentia
