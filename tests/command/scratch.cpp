#include "scratch.hpp"

#include <sys/wait.h>
#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

namespace tangentia::test {

void Scratch::SetUp() {
  std::string pattern = std::filesystem::temp_directory_path() / "tangentia-XXXXXX";
  folder_ = mkdtemp(pattern.data());
  std::filesystem::current_path(folder_);
}

void Scratch::TearDown() {
  std::filesystem::current_path(folder_.parent_path());
  std::filesystem::remove_all(folder_);
}

std::string Scratch::write(const std::string& name, std::string_view bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

std::string Scratch::write_gzipped(const std::string& name, std::string_view bytes) {
  gzFile file = gzopen(name.c_str(), "wb");
  gzwrite(file, bytes.data(), bytes.size());
  gzclose(file);
  return name;
}

std::string Scratch::read(const std::string& name) {
  std::ifstream file(name, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

Outcome Scratch::run(const std::string& arguments, const std::string& prefix) {
  const std::string line = prefix + " '" TANGENTIA_COMMAND "' " + arguments + " >.out 2>.err";
  // NOLINTNEXTLINE(bugprone-command-processor): the tests type what a user would.
  const int status = std::system(line.c_str());
  return {WEXITSTATUS(status), read(".out"), read(".err")};
}

nlohmann::json Scratch::answer(const std::string& arguments, const std::string& prefix) {
  const Outcome outcome = run(arguments + " --json", prefix);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

void Scratch::expect_refusal(const std::string& arguments, const std::string& words) {
  const Outcome outcome = run(arguments);
  EXPECT_EQ(outcome.status, 2) << arguments;
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, testing::HasSubstr(words));
}

}  // namespace tangentia::test
