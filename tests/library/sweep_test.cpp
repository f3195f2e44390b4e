#include "tangentia/sweep.hpp"

#include <atomic>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

#include "support.hpp"

namespace tangentia::test {
namespace {

Samples waves(Index frequency, std::uint64_t seed) {
  Matrix x = sphere_points(2, 120, seed);
  Matrix y =
      of_angle(x, [=](double angle) { return std::sin(static_cast<double>(frequency) * angle); });
  return {std::move(x), std::move(y)};
}

const Network kLazy = two_layer_network({.width = 4000, .weight_std = 30});

TEST(PowerLaw, HasStudentsInterval) {
  for (const int count : {3, 4, 5, 6, 31}) {
    // log y = 2 log x + noise, with the noise orthogonal to 1 and log x.
    Vector x;
    Vector y;
    double spread = 0;
    for (int i = 0; i < count; ++i) {
      const double noise = i > 2 ? 0 : i == 1 ? -0.2 : 0.1;
      x.push_back(std::exp(i));
      y.push_back(5 * std::exp(2 * i + noise));
      spread += std::pow(i - (count - 1) / 2.0, 2);
    }
    const PowerLaw law = fit_power_law(x, y).value();
    EXPECT_NEAR(law.exponent, 2, 1e-13);
    EXPECT_NEAR(law.factor, 5, 1e-11);
    const double t = quantile(boost::math::students_t(count - 2), 0.975);
    EXPECT_NEAR(law.margin.value(), t * std::sqrt(0.06 / (count - 2) / spread), 1e-11);
  }
  EXPECT_FALSE(fit_power_law(Vector{2, 2}, Vector{1, 3}));
}

TEST(Sweep, FollowsTheForecastAndKeepsUnfinishedRunsOutOfTheFit) {
  const Sweep result =
      sweep(kLazy, waves, {.frequencies = {2, 3, 4, 14}, .repeats = 2, .training = {.steps = 600}});
  ASSERT_EQ(result.rows.size(), 4);
  for (const SweepRow& row : result.rows) EXPECT_FALSE(row.parted);
  EXPECT_EQ(result.rows[2].converged, 2);
  EXPECT_EQ(result.rows[3].converged, 0);
  EXPECT_FALSE(result.rows[3].trained_steps);
  EXPECT_GT(result.rows[3].forecast_steps, 600);
  EXPECT_EQ(result.trained.value().points, 3);
  EXPECT_EQ(result.forecast.value().points, 4);
}

TEST(Sweep, ResumesToTheSameResult) {
  SweepOptions options{.frequencies = {2, 3, 4}, .repeats = 2};
  const Sweep whole = sweep(kLazy, waves, options, {.threads = 1});
  std::vector<SweepRun> saved;
  std::atomic<int> runs{0};
  options.on_run = [&](const SweepRun& run) {
    saved.push_back(run);
    ++runs;
  };
  EXPECT_TRUE(sweep(kLazy, waves, options,
                    {.threads = 1, .progress = [&](const Progress&) { return runs < 2; }})
                  .cancelled);
  options.finished = saved;
  const Sweep resumed = sweep(kLazy, waves, options, {.threads = 3});
  EXPECT_EQ(runs, 6);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(resumed.rows[i].trained_steps, whole.rows[i].trained_steps);
}

TEST(Sweep, PassesOnAnErrorOfOneRun) {
  EXPECT_THAT([] { return sweep(kLazy, waves, {.frequencies = {0, 1, 2, 3}}); },
              RefusesWith("zero everywhere"));
}

}  // namespace
}  // namespace tangentia::test
