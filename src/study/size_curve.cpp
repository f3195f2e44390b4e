#include "study/size_curve.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/require.hpp"
#include "tangentia/spectrum.hpp"

namespace tangentia {
namespace {

constexpr Index kMostPoints = 1'000'000'000;
constexpr Index kMostSizes = 1000;

}  // namespace

void check_curve_options(const LearningCurveOptions& options) {
  require_within(std::ssize(options.sizes), 0, kMostSizes, "the number of sizes");
  for (const Index size : options.sizes) require_within(size, 1, kMostPoints, "a size");
  require_non_negative(options.goal, "the goal");
  require(options.loss == Loss::half_mse || options.loss == Loss::mse,
          "a learning curve needs a mean squared loss");
  if (options.steps) require_within(*options.steps, 1, kMaxSteps - 1, "the number of steps");
  if (options.learning_rate) require_positive(*options.learning_rate, "the learning rate");
  require(options.steps || !options.learning_rate,
          "the learning rate does not change where training converges; give the steps too");
}

double rate_for_few(const TangentSystem& system, double rate, double weight) {
  constexpr double kNearLimit = 0.95;
  const double top = spectrum(system, {.top = 1, .dense_limit = 0}, {1}).leading.values[0];
  return std::min(rate, kNearLimit * 2 / (top * weight));
}

SizePoint with_interval(Index size, double residual, double doubt) {
  constexpr double kNinetyPercent = 1.645;
  const double margin = std::exp(kNinetyPercent * doubt);
  return {size, residual, residual / margin, residual * margin};
}

std::optional<Index> first_size_below(const std::function<double(Index)>& residual, Index first,
                                      Index last, double goal) {
  const auto is_above = [&](Index size) { return residual(size) > goal; };
  Index from = first;
  for (const Index size : log_spaced_steps(last)) {
    if (size < first) continue;
    if (!is_above(size)) {
      const auto between = std::views::iota(from, size + 1);
      return *std::ranges::partition_point(between, is_above);
    }
    from = size + 1;
  }
  return std::nullopt;
}

LearningCurve read_sizes(const std::function<SizePoint(Index)>& at, Index first, Index horizon,
                         const LearningCurveOptions& options) {
  LearningCurve curve{.horizon = horizon};
  for (const Index size : options.sizes) curve.sizes.push_back(at(size));
  if (options.goal > 0) {
    const auto needed = [&](double SizePoint::* part) {
      return first_size_below([&](Index size) { return at(size).*part; }, first, horizon,
                              options.goal);
    };
    curve.needed = {needed(&SizePoint::residual), needed(&SizePoint::lower),
                    needed(&SizePoint::upper)};
  }
  const Index last = std::max(std::ranges::max(options.sizes), curve.needed.points.value_or(0));
  for (const Index size : log_spaced_steps(last)) {
    if (size >= first) curve.path.push_back(at(size));
  }
  return curve;
}

}  // namespace tangentia
