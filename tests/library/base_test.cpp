#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cmath>

#include "backend/cpu/parallel.hpp"
#include "support.hpp"
#include "tangentia/scaling.hpp"

namespace tangentia::test {
namespace {

Index sum_in_parallel() {
  std::atomic<Index> sum = 0;
  parallel_for(100, 4, [&](Index i, int /*worker*/) {
    parallel_for(10, 4, [&](Index j, int /*worker*/) { sum += i * j; });
  });
  return sum;
}

TEST(Parallel, RunsEveryTaskOnceAndPassesOnErrors) {
  EXPECT_THROW(parallel_for(50, 4,
                            [](Index i, int /*worker*/) {
                              if (i == 20) throw Cancelled();
                            }),
               Cancelled);
  EXPECT_EQ(sum_in_parallel(), 4950 * 45);
}

TEST(Parallel, SurvivesAFork) {
  const Index expected = sum_in_parallel();
  const pid_t child = fork();
  if (child == 0) _exit(sum_in_parallel() == expected ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

Matrix scaled(Matrix points, Scaling scaling) {
  Scaler(points, scaling).apply(points.view());
  return points;
}

TEST(Scaler, FollowsItsDefinitions) {
  const Matrix points{{1, 0.1, 3e200}, {3, 0.1, -1e200}};
  EXPECT_LT(largest_difference(scaled(points, Scaling::standard), Matrix{{-1, 0, 1}, {1, 0, -1}}),
            1e-15);
  EXPECT_LT(largest_difference(scaled({{1, 14}, {3, 0}}, Scaling::centered),
                               Matrix{{-0.2, 1.4}, {0.2, -1.4}}),
            1e-15);
  EXPECT_LT(largest_difference(scaled({{3, 4}, {0, 0}}, Scaling::unit), Matrix{{0.6, 0.8}, {0, 0}}),
            1e-15);
  EXPECT_EQ(scaled(points, Scaling::none), points);
}

TEST(Scaler, TestPointsReuseTheTrainingStatistics) {
  Matrix test{{7}};
  Scaler(Matrix{{1}, {5}}, Scaling::standard).apply(test.view());
  EXPECT_EQ(test(0, 0), 2);
}

TEST(Matrix, RefusesMoreThanTheMemory) {
  EXPECT_THAT([] { return Matrix(4'000'000'000, 4'000'000'000); }, RefusesWith("GB"));
}

}  // namespace
}  // namespace tangentia::test
