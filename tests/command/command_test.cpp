#include <cmath>
#include <format>
#include <nlohmann/json.hpp>
#include <numbers>

#include "io/dataset.hpp"
#include "scratch.hpp"

namespace tangentia::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Command : public Scratch {
 protected:
  static std::string circle() {
    std::string text = "x1,x2,y\n";
    for (int i = 0; i < 100; ++i) {
      const double angle = 2 * std::numbers::pi * i / 100;
      text += std::format("{0},{1},{0}\n", std::cos(angle), std::sin(angle));
    }
    return write("circle.csv", text) + " --scale none --net two-layer --bias none";
  }
};

TEST_F(Command, ForecastLeadsWithTheAnswer) {
  const Outcome outcome = run("forecast " + circle() + " --learning-rate 0.1");
  EXPECT_THAT(outcome.out, StartsWith("Your network's residual falls to 0.05 after"));
  EXPECT_THAT(outcome.out,
              HasSubstr("infinitely wide network, the residual falls to 0.05 after 239 steps."));
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Command, ForecastAsJson) {
  const auto result = answer("forecast " + circle() + " --learning-rate 0.1 --at 10,1e2");
  EXPECT_EQ(result["status"], "converges");
  EXPECT_EQ(result["steps_to_tolerance"], 239);
  EXPECT_EQ(result["curve"][1]["step"], 100);
  EXPECT_NEAR(result["curve"][1]["residual"], std::pow(1 - 0.1 / 8, 100), 1e-12);
}

TEST_F(Command, UnstableAndNeverAreAnswers) {
  const Outcome unstable = run("forecast " + circle() + " --learning-rate 20");
  EXPECT_EQ(unstable.status, 0);
  EXPECT_THAT(unstable.out, HasSubstr("must be below 16."));
  const auto never = answer("forecast --scale none --width 8 " + write("twice.csv", "1,1\n1,3\n"));
  EXPECT_EQ(never["status"], "never");
  EXPECT_NEAR(never["floor"], 0.44721, 1e-5);
  EXPECT_TRUE(never["steps_to_tolerance"].is_null());
}

TEST_F(Command, ForecastsFashionMnist) {
  const auto result = answer("forecast " + kFashion + " --limit 2000 --trust off");
  EXPECT_EQ(result["data"]["outputs"], 10);
  EXPECT_EQ(result["precision"], "float32");
  const auto exact = answer("forecast " + kFashion + " --limit 2000 --trust off --accuracy 1e-7");
  EXPECT_EQ(exact["precision"], "float64");
  EXPECT_NEAR(result["steps_to_tolerance"], exact["steps_to_tolerance"], result["steps_error"]);
  EXPECT_THAT(run("forecast " + kFashion + " --limit 2000 --trust off --steps 100").out,
              HasSubstr("needs more than"));
}

TEST_F(Command, InterruptEndsALongRun) {
  const Outcome outcome =
      run("forecast " + kFashion + " --limit 20000 --accuracy 1e-9", kInterrupted);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out + outcome.err,
              testing::AnyOf(HasSubstr("interrupted"), HasSubstr("cancelled")));
}

TEST_F(Command, KernelWritesNpy) {
  const std::string flags = " --label none --scale none --depth 1 --weight-std 1 --bias-std 0";
  const std::string data = write("x.csv", "0,0\n1,0\n");
  const auto written = [] { return io::read_dataset({.file = "g.npy", .needs_target = false}).x; };
  EXPECT_GE(answer("kernel " + data + flags + " --out g.npy")["seconds"], 0);
  EXPECT_NEAR(written()(1, 1), 0.5, 1e-15);
  answer("kernel " + data + flags + " --freeze readout --out g.npy --test " +
         write("t.csv", "3,0\n"));
  EXPECT_EQ(written().rows(), 1);
  EXPECT_NEAR(written()(0, 1), 0.75, 1e-15);
  expect_refusal("kernel x.csv --out ./x.csv", "input file");
  EXPECT_EQ(run("kernel x.csv --out /dev/full").status, 1);
}

TEST_F(Command, SpectrumListsMultiplicities) {
  const auto result = answer("spectrum " + circle() + " --top 3");
  EXPECT_NEAR(result["eigenvalues"][1]["value"], 0.125, 1e-12);
  EXPECT_EQ(result["eigenvalues"][1]["multiplicity"], 2);
  EXPECT_EQ(result["smallest_eigenvalue"], 0);
}

TEST_F(Command, BadUsageExitsWithTwo) {
  expect_refusal("", "a command is needed");
  expect_refusal("forecast absent.csv", "absent.csv: cannot be opened");
  expect_refusal("forecast .", "cannot be read");
  expect_refusal("forecast " + circle() + " --depth 3", "one hidden layer");
  expect_refusal("forecast circle.csv --bias none", "take a bias std");
  expect_refusal("forecast circle.csv --steps 1.5", "--steps");
  expect_refusal("forecast circle.csv --learning-rate nan", "not a number");
  expect_refusal("forecast circle.csv --freeze 4", "readout is layer 3");
  expect_refusal("forecast circle.csv --memory 8", "such as");
  expect_refusal("forecast circle.csv --simd mmx", "instruction set");
  expect_refusal("forecast circle.csv --nonsense", "--nonsense");
}

TEST_F(Command, HelpAndVersion) {
  EXPECT_THAT(run("forecast --help").out, HasSubstr("Examples:"));
  EXPECT_THAT(run("--version").out, StartsWith("tangentia 0."));
}

}  // namespace
}  // namespace tangentia::test
