#include <numeric>

#include "core/random.hpp"
#include "core/require.hpp"
#include "tangentia/terms.hpp"

namespace tangentia {
namespace {

// One probe is off by about its own size, so the running mean spans several.
constexpr double kNewShare = 0.2;
constexpr Index kFirstProbes = 8;

}  // namespace

Vector balanced_weights(std::span<const double> traces) {
  const double total = std::reduce(traces.begin(), traces.end());
  require(std::isfinite(total), "a term's gradient is not finite; training may have diverged");
  Vector weights;
  for (const double trace : traces)
    weights.push_back(trace > kNegligibleTrace * total ? total / trace : 1);
  return weights;
}

// Hutchinson's estimate: with random signs, the mean of ‖Jᵀ signs‖² is the trace of J Jᵀ.
void Balancer::renew(std::span<const Index> sizes, const Probe& probe) {
  const bool is_first = traces_.empty();
  require(is_first ? !sizes.empty() : sizes.size() == traces_.size(),
          "there must be at least one term, and the same ones each time");
  const Index probes = is_first ? kFirstProbes : 1;
  Random random(renewals_++, Stream::solver);
  Vector traces = is_first ? Vector(sizes.size()) : traces_;
  for (Index term = 0; term < std::ssize(sizes); ++term) {
    double sum = 0;
    Vector signs(sizes[term]);
    for (Index i = 0; i < probes && !signs.empty(); ++i) {
      for (double& sign : signs) sign = random.uniform() < 0.5 ? -1 : 1;
      sum += probe(term, signs) / static_cast<double>(probes * sizes[term]);
    }
    traces[term] = std::lerp(traces[term], sum, is_first ? 1 : kNewShare);
  }
  // A refusal must leave the running means as they were.
  std::ignore = balanced_weights(traces);
  traces_ = std::move(traces);
}

}  // namespace tangentia
