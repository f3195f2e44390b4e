#include "dynamics/decay.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "core/numbers.hpp"

namespace tangentia {
namespace {

// exp of less than this is below the smallest double.
constexpr double kUnderflow = -700;

}  // namespace

Index Dynamics::transient() const {
  return momentum > 0 ? std::lround(-64 / std::log(momentum)) + 2 : 0;
}

double Dynamics::response(double eigenvalue, Index steps) const {
  Response response;
  advance(eigenvalue, steps, response);
  return response.sum;
}

void Dynamics::advance(double eigenvalue, Index steps, Response& response) const {
  // A step adds change · (sum, velocity, 1) to the sum and the velocity. Doubling the change, and
  // not the whole map, keeps the digits of a tiny eigenvalue.
  using Map = std::array<std::array<double, 3>, 2>;
  const double pull = -std::max(eigenvalue, 0.0);
  Map change{{{rate * pull, rate * momentum, rate}, {pull, momentum - 1, 1}}};
  for (; steps > 0; steps /= 2) {
    const Map before = change;
    if (steps % 2 == 1) {
      const auto [sum, velocity] = response;
      response.sum += before[0][0] * sum + before[0][1] * velocity + before[0][2];
      response.velocity += before[1][0] * sum + before[1][1] * velocity + before[1][2];
    }
    for (int i = 0; i < 2; ++i) {
      for (int j = 0; j < 3; ++j)
        change[i][j] += before[i][j] + before[i][0] * before[0][j] + before[i][1] * before[1][j];
    }
  }
}

QuadratureRule nodes_above(const QuadratureRule& rule, double least) {
  QuadratureRule part;
  for (const auto [node, weight] : std::views::zip(rule.nodes, rule.weights)) {
    if (node <= least) continue;
    part.nodes.push_back(node);
    part.weights.push_back(weight);
  }
  return part;
}

double distance_moved(const QuadratureRule& measure, const Dynamics& dynamics, Index step) {
  double squares = 0;
  for (const auto [node, weight] : std::views::zip(measure.nodes, measure.weights))
    squares += weight * std::max(node, 0.0) * square(dynamics.response(node, step));
  return std::sqrt(squares);
}

std::optional<Index> Decay::first_step_where(const std::function<bool(Index)>& reached) const {
  for (Index step = 0; step < std::ssize(transient_); ++step) {
    if (reached(step)) return step;
  }
  Index last = kMaxSteps;
  if (!reached(last)) return std::nullopt;
  for (Index before = std::ssize(transient_) - 1; last - before > 1;) {
    const Index middle = before + (last - before) / 2;
    (reached(middle) ? last : before) = middle;
  }
  return last;
}

Decay::Decay(const QuadratureRule& measure, const Dynamics& dynamics)
    : transient_(dynamics.transient()) {
  const double momentum = dynamics.momentum;
  Vector pulls;
  for (const double node : measure.nodes)
    pulls.push_back(std::clamp(dynamics.rate * node, 0.0, 2 * (1 + momentum)));
  Vector values(pulls.size(), 1);
  Vector velocities(pulls.size());
  for (double& sum : transient_) {
    for (std::size_t i = 0; i < pulls.size(); ++i) {
      sum += measure.weights[i] * values[i] * values[i];
      velocities[i] = momentum * velocities[i] - pulls[i] * values[i];
      values[i] += velocities[i];
    }
  }
  for (std::size_t i = 0; i < pulls.size(); ++i) {
    // One minus the size of the larger root of z² - (1 + momentum - pull) z + momentum.
    const double pull = std::min(pulls[i], 2 * (1 + momentum) - pulls[i]);
    const double half_sum = (1 - momentum + pull) / 2;
    const double spread = half_sum * half_sum - pull;
    const double loss =
        spread > 0 ? pull / (half_sum + std::sqrt(spread)) : 1 - std::sqrt(momentum);
    modes_.push_back({std::max(2 * std::log1p(-std::min(loss, 1.0)), kUnderflow),
                      measure.weights[i] * values[i] * values[i]});
  }
  std::ranges::sort(modes_, std::greater{}, &Mode::log_factor);
  knots_.push_back({0, at(0), 0});
  while (knots_.back().step < kMaxSteps) {
    const Knot last = knots_.back();
    const Index step = last.step + std::max<Index>(1, last.step / 2);
    knots_.push_back(
        {step, at(step), last.sum + last.value * static_cast<double>(step - last.step)});
  }
}

double Decay::at(Index step) const {
  if (step < std::ssize(transient_)) return std::sqrt(transient_[step]);
  double sum = 0;
  for (const Mode& mode : modes_) {
    const double exponent = mode.log_factor * static_cast<double>(step - std::ssize(transient_));
    if (exponent <= kUnderflow) break;
    sum += mode.weight * std::exp(exponent);
  }
  return std::sqrt(sum);
}

std::optional<Index> Decay::first_step_below(double level) const {
  return first_step_where([&](Index step) { return at(step) <= level; });
}

std::optional<Index> Decay::stays_below_from(double level) const {
  Index step = std::ssize(transient_);
  while (step > 0 && at(step - 1) <= level) --step;
  return first_step_where([&](Index later) { return later >= step && at(later) <= level; });
}

double Decay::accumulated(Index step) const {
  const Knot& knot = *(std::ranges::upper_bound(knots_, step, {}, &Knot::step) - 1);
  return knot.sum + knot.value * static_cast<double>(step - knot.step);
}

}  // namespace tangentia
