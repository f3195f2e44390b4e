#include <cmath>
#include <format>
#include <nlohmann/json.hpp>
#include <numbers>

#include "scratch.hpp"
#include "tangentia/synthetic.hpp"

namespace tangentia::test {
namespace {

using std::numbers::pi;
using testing::HasSubstr;

using Spheres = Scratch;

double value_of(const nlohmann::json& number) {
  return number["mantissa"].get<double>() * std::pow(10, number["exponent"].get<int>());
}

TEST_F(Spheres, SpectrumListsEveryFrequency) {
  const auto result =
      answer("spectrum --sphere 3072 --max-frequency 10000 --net two-layer --bias none");
  EXPECT_EQ(result["eigenvalues"].size(), 10'001);
  EXPECT_EQ(result["eigenvalues"][3]["mantissa"], 0);
  EXPECT_LT(result["eigenvalues"][10'000]["exponent"], -3000);
  EXPECT_GT(result["eigenvalues"][10'000]["log10_steps"], 3000);
  expect_refusal("spectrum --sphere 3 --samples 50 --max-frequency 5", "exact spectrum");
}

TEST_F(Spheres, SpectrumInBasrisConventions) {
  const std::string flags = " --net two-layer --bias none --convention basri";
  const auto circle = answer("spectrum --sphere 2" + flags)["eigenvalues"];
  EXPECT_NEAR(value_of(circle[0]["printed"]), 1 / (pi * pi), 1e-13);
  EXPECT_NEAR(value_of(circle[4]["printed"]), 2 * 17 / (pi * pi * 15 * 15), 1e-13);
  EXPECT_NEAR(value_of(answer("spectrum --sphere 3" + flags)["eigenvalues"][0]["convolution"]),
              pi / 4, 1e-12);
}

TEST_F(Spheres, OwnKernelShowsNoDigitsThatItCannotBack) {
  const auto values = answer("spectrum --sphere 3 --formula 'exp(t)'")["eigenvalues"];
  EXPECT_NEAR(value_of(values[0]), std::sinh(1), 1e-13);
  EXPECT_TRUE(values[25]["mantissa"].is_null());
  EXPECT_THAT(run("spectrum --sphere 3 --formula 't^2 - t/2'").out, HasSubstr("negative at k = 1"));
  expect_refusal("spectrum --sphere 3 --formula 'x+1'", "cannot be read");
  expect_refusal("spectrum --sphere 3 --formula t --depth 3", "cannot go with --formula");
}

TEST_F(Spheres, OddFrequenciesAreNeverLearnedWithoutABias) {
  const std::string flags = " --sphere 2 --target 'sin(3*theta)' --net two-layer --bias none";
  const auto grid = answer("forecast --grid --samples 1000 --verify --steps 2000" + flags);
  EXPECT_NEAR(grid["floor"], 1, 1e-12);
  EXPECT_NEAR(grid["trained"]["final"]["residual"], 1, 1e-9);
  EXPECT_EQ(answer("forecast --samples inf" + flags)["status"], "never");

  const auto sample = answer("forecast --samples 50" + flags);
  EXPECT_EQ(sample["floor"], 0);
  EXPECT_EQ(sample["status"], "converges");
  EXPECT_NEAR(sample["frequencies"][3]["share"], 1, 1e-12);
  EXPECT_TRUE(sample["frequencies"][3]["steps"].is_null());
  EXPECT_THAT(run("forecast --samples 50" + flags).out,
              testing::AllOf(HasSubstr("--bias zero"), HasSubstr("memorise")));
}

TEST_F(Spheres, EachFrequencyTrainsAsForecast) {
  const std::string flags =
      " --sphere 2 --samples 1001 --grid --target 'sin(4*theta)+sin(14*theta)' --net two-layer "
      "--width 16000 --weight-std 30 --tolerance 0 --steps 3000";
  const auto expected = answer("forecast" + flags)["frequencies"];
  const auto trained = answer("train --frequencies 4,14" + flags)["frequencies"];
  EXPECT_EQ(expected[4]["steps"], 136);
  // λ₁₄ / λ₀ = 197 / (195² (1 + π²/4)), which gives 2003.5 steps.
  EXPECT_EQ(expected[14]["steps"], 2004);
  EXPECT_NEAR(trained[0]["steps"], 136, 0.15 * 136);
  EXPECT_NEAR(trained[1]["steps"], 2003, 0.15 * 2003);
  EXPECT_NEAR(trained[1]["curve"][0]["residual"], std::sqrt(0.5), 1e-12);
}

TEST_F(Spheres, WarnsOfTooFewPoints) {
  EXPECT_THAT(run("forecast --sphere 3 --samples 100 --target 'zonal(12)'").out,
              HasSubstr("too few to resolve k = 12"));
  expect_refusal("train --sphere 3 --samples inf --target x1", "give --samples a number");
}

TEST_F(Spheres, AFileOnASphereGetsTheTable) {
  const Matrix x = sphere_points(3, 800, 1);
  std::string all;
  std::string cap;
  for (Index i = 0; i < x.rows(); ++i) {
    const std::string row =
        std::format("{:.5f},{:.5f},{:.5f},{:.5f}\n", x(i, 0), x(i, 1), x(i, 2), x(i, 0) * x(i, 1));
    all += row;
    if (x(i, 2) > 0) cap += row;
  }
  EXPECT_GT(answer("forecast " + write("all.csv", all))["frequencies"][2]["share"], 0.99);
  EXPECT_THAT(run("forecast --scale none " + write("cap.csv", cap)).out,
              HasSubstr("far from uniform"));
}

TEST_F(Spheres, BoundsCallTheVacuousVacuous) {
  const auto small = answer("bounds --sphere 3 --samples 300");
  EXPECT_NEAR(small["corollary_3"]["min_samples"], 5.4e4, 500);
  EXPECT_EQ(small["theorem_4"]["vacuous"], true);
  EXPECT_EQ(small["theorem_4"]["enough_samples"], false);
  const auto large = answer("bounds --sphere 3 --samples 1e8 --dense-limit 200");
  EXPECT_EQ(large["theorem_4"]["vacuous"], false);
  EXPECT_EQ(large["theorem_4"]["enough_samples"], true);
  EXPECT_EQ(large["theorem_4"]["enough_width"], false);
  EXPECT_EQ(answer("bounds " + write("t.csv", "1,2,3\n2,1,5\n4,4,1\n0,3,2\n"))["proven"], false);
}

}  // namespace
}  // namespace tangentia::test
