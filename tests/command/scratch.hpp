#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace tangentia::test {

inline const std::string kFashion =
    "/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz "
    "--labels /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz";

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool kSanitized = true;
#else
inline constexpr bool kSanitized = false;
#endif

/// A prefix that presses Ctrl-C after a few seconds.
inline const std::string kInterrupted =
    std::string(" timeout --foreground --preserve-status --signal INT ") +
    (kSanitized ? "15" : "3");

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

/// Runs each test in an empty folder of its own.
class Scratch : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Returns the name.
  static std::string write(const std::string& name, std::string_view bytes);
  static std::string write_gzipped(const std::string& name, std::string_view bytes);
  static std::string read(const std::string& name);

  /// Runs the command. `prefix` goes before it on the shell's line.
  static Outcome run(const std::string& arguments, const std::string& prefix = "");
  /// Runs it with --json and expects an answer.
  static nlohmann::json answer(const std::string& arguments, const std::string& prefix = "");
  /// Expects exit status 2, nothing on standard output, and these words in the message.
  static void expect_refusal(const std::string& arguments, const std::string& words);

 private:
  std::filesystem::path folder_;
};

}  // namespace tangentia::test
