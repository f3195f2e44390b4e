#include "forecast/decay.hpp"

#include <algorithm>
#include <cmath>

namespace tangentia {
namespace {

// exp of less than this is below the smallest double.
constexpr double kUnderflow = -700;

}  // namespace

std::optional<Index> first_step_where(const std::function<bool(Index)>& reached, Index last) {
  if (!reached(last)) return std::nullopt;
  Index before = -1;
  while (last - before > 1) {
    const Index middle = before + (last - before) / 2;
    (reached(middle) ? last : before) = middle;
  }
  return last;
}

Decay::Decay(const Rule& measure, double rate) {
  for (std::size_t i = 0; i < measure.nodes.size(); ++i) {
    const double scaled = std::clamp(rate * measure.nodes[i], 0.0, 2.0);
    const double log_factor = 2 * std::log1p(-std::min(scaled, 2 - scaled));
    modes_.push_back({std::max(log_factor, kUnderflow), measure.weights[i]});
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
  double sum = 0;
  for (const Mode& mode : modes_) {
    const double exponent = mode.log_factor * static_cast<double>(step);
    if (exponent <= kUnderflow) break;
    sum += mode.weight * std::exp(exponent);
  }
  return std::sqrt(sum);
}

std::optional<Index> Decay::first_step_below(double level) const {
  return first_step_where([&](Index step) { return at(step) <= level; });
}

double Decay::accumulated(Index step) const {
  const Knot& knot = *(std::ranges::upper_bound(knots_, step, {}, &Knot::step) - 1);
  return knot.sum + knot.value * static_cast<double>(step - knot.step);
}

}  // namespace tangentia
