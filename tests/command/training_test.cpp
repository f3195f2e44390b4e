#include <cmath>
#include <nlohmann/json.hpp>

#include "io/dataset.hpp"
#include "scratch.hpp"

namespace tangentia::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Training : public Scratch {
 protected:
  static Matrix load(const std::string& file) {
    return io::read_dataset({.file = file, .needs_target = false}).x;
  }
};

const std::string kWave = " --sphere 2 --samples 200 --net two-layer --target 'sin(4*theta)'";

TEST_F(Training, LeadsWithTheAnswerAfterSayingHowLongItMayTake) {
  const Outcome outcome = run("train" + kWave);
  EXPECT_THAT(outcome.out, StartsWith("Training reached a residual of 0.05 after"));
  EXPECT_THAT(outcome.out, HasSubstr("arcs engine"));
  EXPECT_THAT(outcome.err, StartsWith("Training for up to 20,000 steps"));
}

TEST_F(Training, WritesWeightsAndSnapshots) {
  const auto result =
      answer("train" + kWave +
             " --width 10 --test-samples 7 --steps 9 --at 9 --snapshots 9 --out run --monitor all");
  EXPECT_EQ(result["stop_reason"], "out_of_steps");
  EXPECT_GT(result["curve"][0]["drift"], 0);
  const Matrix x = load("run/test_x.npy");
  const Matrix w = load("run/final_weights_1.npy");
  const Matrix b = load("run/final_bias_1.npy");
  const Matrix a = load("run/initial_weights_2.npy");
  double f = 0;
  for (Index j = 0; j < 10; ++j) {
    f += a(0, j) * std::max(0.0, w(j, 0) * x(3, 0) + w(j, 1) * x(3, 1) + b(0, j)) / std::sqrt(10);
  }
  EXPECT_NEAR(load("run/function_9.npy")(3, 0), f, 1e-14);
  expect_refusal("train" + kWave + " --out run", "not empty");
}

TEST_F(Training, FormulasKnowTheirVariables) {
  answer(
      "train --sphere 3 --samples 5 --width 4 --steps 0 --out run "
      "--target 'zonal(2), cos(theta) - x1 + x3**2, pi'");
  const Matrix x = load("run/x.npy");
  const Matrix y = load("run/y.npy");
  for (Index i = 0; i < 5; ++i) {
    EXPECT_NEAR(y(i, 0), 1.5 * x(i, 0) * x(i, 0) - 0.5, 1e-15);
    EXPECT_NEAR(y(i, 1), x(i, 2) * x(i, 2), 1e-15);
    EXPECT_EQ(y(i, 2), M_PI);
  }
  expect_refusal("train --sphere 2 --target x3", "x1 to x2");
  expect_refusal("train --sphere 2 --target 'y = x1'", "single '='");
  expect_refusal("train --sphere 2 --target '0,5*x1'", "decimals");
  expect_refusal("train --sphere 2 --target 'sqrt(x1)'", "at theta");
  expect_refusal("train --sphere 2 --target 'zonal(0.5)'", "whole degree");
  expect_refusal("train --sphere 2 --grid --samples 8 --target 'sin(4*theta)'", "vanishes");
}

TEST_F(Training, LearnsClassesWithHeldOutPoints) {
  const auto result = answer(
      "train --sphere 2 --arcs=-pi..-1,1..pi --rotate 20 --target 'x2>0' --classes --holdout 0.2 "
      "--label-noise 0.1 --width 32 --loss cross-entropy --optimizer adam --batch-size 50 --steps "
      "300");
  EXPECT_EQ(result["data"]["points"], 801);
  EXPECT_GT(result["final"]["test"]["accuracy"], 0.9);
  EXPECT_LT(result["final"]["accuracy"], 0.99);
}

TEST_F(Training, InterruptKeepsTheCurve) {
  const Outcome outcome = run("train" + kWave + " --tolerance 0 --steps 1e12 --json", kInterrupted);
  EXPECT_EQ(outcome.status, 1);
  const auto result = nlohmann::json::parse(outcome.out);
  EXPECT_EQ(result["stop_reason"], "cancelled");
  EXPECT_EQ(result["curve"].back()["step"], result["steps"]);
}

TEST_F(Training, VerifySaysWhetherTheNetworkFollows) {
  const auto lazy = answer("forecast" + kWave + " --weight-std 30 --verify");
  EXPECT_EQ(lazy["follows"], true);
  EXPECT_EQ(lazy["trained"]["learning_rate"], lazy["learning_rate"]);
  const std::string parted = run("forecast" + kWave + " --width 100 --verify").out;
  for (const char* words : {"leaves the linear regime", "weights moved", "--output-scale"}) {
    EXPECT_THAT(parted, HasSubstr(words));
  }
}

TEST_F(Training, RefusesWhatDescribesNoNetwork) {
  expect_refusal("train" + kWave + " --ridge 1", "no network");
  expect_refusal("forecast" + kWave + " --normalize --verify", "no network");
  expect_refusal("train" + kWave + " --loss cross-entropy", "classes");
  expect_refusal("train x.csv" + kWave, "cannot go with --sphere");
  expect_refusal("train x.csv --grid", "needs --sphere");
}

TEST_F(Training, SweepKeepsItsRunsInACheckpoint) {
  const std::string sweep =
      "sweep --samples 200 --width 2000 --checkpoint runs.json --frequencies ";
  const auto first = answer(sweep + "2..4");
  EXPECT_GT(first["trained_exponent"], first["trained_interval"][0]);
  const auto second = answer(sweep + "2..5 --threads 1");
  EXPECT_EQ(second["frequencies"][2], first["frequencies"][2]);
  EXPECT_THAT(second["notes"].dump(), HasSubstr("Resumed with 3"));
  expect_refusal(sweep + "2..4 --seed 1", "other settings");
  expect_refusal("sweep --checkpoint " + write("table", "1,2\n"), "not a sweep's checkpoint");
  EXPECT_EQ(read("table"), "1,2\n");
}

TEST_F(Training, AnInterruptedSweepResumesByItself) {
  const std::string sweep = "sweep --samples 200 --width 100 --frequencies 1..3 --repeats ";
  const std::string cache = "XDG_CACHE_HOME=cache";
  EXPECT_EQ(run(sweep + "100000", cache + kInterrupted).status, 1);
  EXPECT_THAT(run(sweep + "1", cache).out, HasSubstr("Resumed with"));
  EXPECT_THAT(run(sweep + "1", cache).out, Not(HasSubstr("Resumed with")));
}

}  // namespace
}  // namespace tangentia::test
