#include <format>
#include <nlohmann/json.hpp>
#include <sstream>

#include "scratch.hpp"

namespace tangentia::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

const std::string kSmall = " --sphere 6 --samples 2100 --polynomial 3 --test-samples 300";
// Its tiles take 800 MB.
const std::string kLarge =
    "forecast --sphere 20 --samples 20000 --polynomial 2 --steps 1000 --trust off";
const std::string kMeasured = " /usr/bin/time -f %M -a -o peaks";

class Scale : public Scratch {
 protected:
  /// Of the processes that ran under kMeasured since the last call.
  static double peak_megabytes() {
    std::istringstream peaks(read("peaks"));
    std::filesystem::remove("peaks");
    double largest = 0;
    for (double kibibytes = 0; peaks >> kibibytes;)
      largest = std::max(largest, kibibytes * 1.024e-3);
    return largest;
  }

  static void expect_same(const json& one, const json& other, const char* key, double accuracy) {
    ASSERT_EQ(one.size(), other.size());
    ASSERT_GT(one.size(), 0);
    for (std::size_t i = 0; i < one.size(); ++i) EXPECT_NEAR(one[i][key], other[i][key], accuracy);
  }
};

TEST_F(Scale, StaysWithinTheMemoryGiven) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer has memory of its own";
  const json whole = answer(kLarge, kMeasured);
  EXPECT_GT(peak_megabytes(), 800);
  const json limited = answer(kLarge + " --memory 300M", kMeasured);
  EXPECT_LT(peak_megabytes(), 300);
  expect_same(whole["curve"], limited["curve"], "residual", 1e-3);
  expect_same(whole["curve"],
              answer(kLarge + " --threads 2",
                     "ulimit -v 1200000; OPENBLAS_NUM_THREADS=2 timeout 120")["curve"],
              "residual", 1e-3);
}

TEST_F(Scale, RefusesWhatCannotFit) {
  expect_refusal("kernel --sphere 3 --samples 1e6", "needs 8 TB");
  expect_refusal("forecast --sphere 3 --samples 1e6 --polynomial 1 --memory 900M", "needs");
  expect_refusal("spectrum --sphere 3 --samples 1e6 --top 5000", "needs");
  expect_refusal("forecast" + kSmall + " --memory 900T", "cannot have more");
}

TEST_F(Scale, LittleMemoryCostsOnlyTimeAndTheHorizon) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer has memory of its own";
  const std::string predict = "predict --ridge 0.01" + kSmall;
  EXPECT_NEAR(answer(predict + " --memory 45M")["rmse"], answer(predict)["rmse"], 1e-4);
  EXPECT_TRUE(
      answer("forecast --sphere 6 --samples 99 --polynomial 3 --memory 45M")["trusted_steps"]
          .is_null());
}

TEST_F(Scale, AnIterationThatFailsIsNoPrediction) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer has memory of its own";
  expect_refusal(
      "predict --sphere 2 --grid --samples 9000 --target x1 --label-noise 0.1 --activation erf "
      "--memory 300M",
      "add a ridge");
}

#ifdef TANGENTIA_MPIEXEC

std::string on_ranks(int count) {
  return std::format(
      "OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 timeout 120 '{}' --oversubscribe "
      "--bind-to none "
      "-n {}",
      TANGENTIA_MPIEXEC, count);
}

TEST_F(Scale, RanksShareTheMemoryAndAgree) {
  const json alone = answer(kLarge, kMeasured);
  const double whole = peak_megabytes();
  for (const int count : {2, 4}) {
    expect_same(alone["curve"], answer(kLarge, on_ranks(count) + kMeasured)["curve"], "residual",
                1e-3);
    // Each also holds the points, the Krylov basis and the program.
    EXPECT_LT(peak_megabytes(), whole - 800 + 1.05 * 800 / count + 50);
  }
}

TEST_F(Scale, RanksShareAConvolutionalKernel) {
  for (const std::string pooling : {"average", "flatten"}) {
    const std::string forecast =
        "forecast --sphere 12 --samples 300 --test-samples 40 --target x1 --steps 100 "
        "--tolerance 0 --net conv --shape 3,4 --pooling " +
        pooling;
    expect_same(answer(forecast)["test_curve"], answer(forecast, on_ranks(2))["test_curve"],
                "residual", 1e-9);
  }
}

TEST_F(Scale, RanksGiveTheOneProcessAnswer) {
  const std::string sweep =
      "sweep --sphere 2 --samples 101 --net two-layer --width 500 --frequencies 1..3";
  const std::string predict = "predict --dense-limit 0 --ridge 0.01" + kSmall;
  const std::string spectrum = "spectrum --sphere 6 --samples 2100 --top 8 --dense-limit 0";
  const json alone[] = {answer("forecast --effort 0.5" + kSmall), answer(predict), answer(spectrum),
                        answer(sweep)};
  for (const int count : {2, 4}) {
    const json forecast = answer("forecast --effort 0.5" + kSmall, on_ranks(count));
    expect_same(alone[0]["test_curve"], forecast["test_curve"], "residual", 1e-3);
    EXPECT_NEAR(alone[1]["rmse"], answer(predict, on_ranks(count))["rmse"], 1e-4);
    expect_same(alone[2]["eigenvalues"], answer(spectrum, on_ranks(count))["eigenvalues"], "value",
                1e-8);
    expect_same(alone[3]["frequencies"], answer(sweep, on_ranks(count))["frequencies"],
                "trained_steps", 0);
  }
}

TEST_F(Scale, AnErrorOnOneRankEndsAll) {
  write("x0.csv", "1,2\n2,1\n");
  write("each.sh", "exec \"$1\" forecast x$OMPI_COMM_WORLD_RANK.csv");
  const Outcome outcome = run("", on_ranks(2) + " sh each.sh");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("rank 1: x1.csv: cannot be opened"));
  EXPECT_THAT(run("train x0.csv", on_ranks(2)).err, HasSubstr("without mpirun"));
}

#endif

}  // namespace
}  // namespace tangentia::test
