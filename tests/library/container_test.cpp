#include "core/container.hpp"

#include <unistd.h>

#include <cmath>
#include <fstream>

#include "support.hpp"

namespace tangentia::test {
namespace {

// A machine whose proc/ and sys/ hold these files.
Container container_of(std::initializer_list<std::pair<const char*, const char*>> files) {
  namespace fs = std::filesystem;
  const fs::path root =
      fs::path(testing::TempDir()) / ("tangentia-machine-" + std::to_string(getpid()));
  fs::remove_all(root);
  for (const auto& [name, text] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  return Container(root);
}

TEST(Container, TakesTheTightestLimitsOfVersion2) {
  const Container container = container_of(
      {{"proc/self/cgroup", "0::/pod/job\n"},
       {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
       {"sys/fs/cgroup/pod/memory.max", "8000\n"},
       {"sys/fs/cgroup/pod/memory.current", "7000\n"},
       {"sys/fs/cgroup/pod/memory.stat", "anon 6500\ninactive_file 300\nactive_file 200\n"},
       {"sys/fs/cgroup/pod/job/cpu.max", "max 100000\n"},
       {"sys/fs/cgroup/pod/job/memory.max", "max\n"}});
  EXPECT_EQ(container.cores(), 2.5);
  EXPECT_EQ(container.memory_limit(), 8000);
  EXPECT_EQ(container.unused_memory(1e9), 1500);
  EXPECT_EQ(container.unused_memory(600), 600);
}

TEST(Container, ReadsVersion1) {
  const Container container = container_of(
      {{"proc/self/cgroup", "4:memory:/docker/1\n3:cpuset:/\n2:cpu,cpuacct:/docker/1\n"},
       {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n"},
       {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
       {"sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n"},
       {"sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n"},
       {"sys/fs/cgroup/memory/memory.stat", "inactive_file 9\ntotal_inactive_file 100\n"}});
  EXPECT_EQ(container.cores(), 0.5);
  EXPECT_EQ(container.unused_memory(1e9), 1100);
}

TEST(Container, MayHaveNoLimits) {
  const Container container =
      container_of({{"proc/self/cgroup", "4:memory:/\n1:cpu:/\n"},
                    {"sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                    {"sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"},
                    {"sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n"}});
  EXPECT_TRUE(std::isinf(container.cores()));
  EXPECT_TRUE(std::isinf(container.memory_limit()));
}

}  // namespace
}  // namespace tangentia::test
