#include "sphere/singularities.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "backend/cpu/vectors.hpp"
#include "sphere/expansion.hpp"

// Term j has the power p = j + ½. Its damping u_k is the eigenvalue of (1 + 2β + t)^p over that of
// (1 + t)^p.

namespace tangentia {
namespace {

constexpr int kTerms = 24;
constexpr double kNegligible = 1e-20;

using Terms = std::array<double, kTerms>;

// By Rodrigues' formula, u_k is the mean of (s / (s + β))^(k - p) over s ~ Beta(h + p, h + k). The
// integrand is positive and smooth in the logit of s, so the trapezoid rule converges fast.
Terms damping_at(double dimension, double k, double offset) {
  const double h = (dimension - 1) / 2;
  const double centre = (h + 0.5) / (2 * h + 0.5 + k);
  const double spacing = 0.4 / std::sqrt(h + kTerms);
  Terms damped{};
  Terms whole{};
  for (const int direction : {1, -1}) {
    bool matters = true;
    for (int node = direction > 0 ? 0 : -1; matters; node += direction) {
      const double x = node * spacing;
      const double log_spread = std::log1p(centre * std::expm1(x));
      const double ratio = std::exp(x - log_spread);  // s / centre.
      const double excess = offset / (centre * ratio);
      double weight = std::exp((h + 0.5) * x - (2 * h + 0.5 + k) * log_spread);
      double factor = std::exp((0.5 - k) * std::log1p(excess));
      matters = false;
      for (int j = 0; j < kTerms; ++j, weight *= ratio) {
        whole[j] += weight;
        damped[j] += weight * factor;
        matters |= weight > kNegligible * whole[j];
        if (factor > 0) factor *= 1 + excess;
      }
    }
  }
  for (int j = 0; j < kTerms; ++j) damped[j] /= whole[j];
  return damped;
}

// Between two known ends, u solves a three-term recurrence. Taken as a boundary-value problem it
// has only positive terms, and amplifies no error.
Vector damping_between(double dimension, double power, double offset, Index first, Index last,
                       double at_first, double at_last) {
  Vector damping(last - first + 1, at_last);
  Vector loss(damping.size(), 1);
  for (Index i = last - first - 1; i > 0; --i) {
    const auto k = static_cast<double>(first + i);
    const double drain = 2 * offset * (2 * k + dimension - 2) + (k - power) * loss[i + 1];
    const double inverse = 1 / (k + power + dimension - 2 + drain);
    loss[i] = drain * inverse;
    damping[i] = damping[i + 1] > kNegligible ? (k - power) * damping[i + 1] * inverse : 0;
  }
  damping[0] = at_first;
  for (Index i = 1; i < last - first && damping[i - 1] > kNegligible; ++i) {
    damping[i] += damping[i - 1] - loss[i] * damping[i - 1];
  }
  return damping;
}

}  // namespace

Singularities::Singularities(const Profile& profile)
    : parallel_(expand(profile, Anchor::parallel, 2 * kTerms)),
      opposite_(expand(profile, Anchor::opposite, 2 * kTerms)),
      offset_(profile.product(0, simd::kOffset) / profile.product(0, simd::kSignal)) {}

std::vector<Singularities::Sum> Singularities::sums(Index dimension, Index first,
                                                    Index last) const {
  const auto d = static_cast<double>(dimension);
  const bool damped = offset_ > 0;
  const Terms at_first = damped ? damping_at(d, static_cast<double>(first), offset_) : Terms{};
  const Terms at_last = damped ? damping_at(d, static_cast<double>(last), offset_) : Terms{};
  std::vector<Sum> sums(last - first + 1);
  Vector ratios(sums.size(), 1);  // The eigenvalue of (1 - t)^p over that of √(1 - t).
  Vector damping(sums.size(), 1);
  for (int j = 0; j < kTerms; ++j) {
    const double p = j + 0.5;
    if (damped) damping = damping_between(d, p, offset_, first, last, at_first[j], at_last[j]);
    const double opposite = opposite_[2 * j + 1] * std::pow(1 + offset_, -p);
    for (Index i = 0; i <= last - first; ++i) {
      const auto k = static_cast<double>(first + i);
      const double near = ratios[i] * parallel_[2 * j + 1];
      const double far = ratios[i] * opposite * damping[i];
      const double size = std::abs(near) + std::abs(far);
      sums[i].value += (first + i) % 2 == 0 ? near + far : near - far;
      sums[i].size += size;
      if (j >= kTerms - 2) sums[i].tail += size;
      ratios[i] *= -(d - 1 + 2 * p) * (p + 1) / ((k - p - 1) * (k + p + d - 1));
    }
  }
  return sums;
}

}  // namespace tangentia
