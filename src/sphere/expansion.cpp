#include "sphere/expansion.hpp"

#include <cmath>
#include <numbers>

#include "backend/cpu/vectors.hpp"

namespace tangentia {
namespace {

using Series = Vector;

Series multiply(const Series& a, const Series& b) {
  const Series reversed(b.rbegin(), b.rend());
  Series product(a.size());
  for (std::size_t n = 0; n < a.size(); ++n) {
    product[n] = dot(std::span(a).first(n + 1), std::span(reversed).last(n + 1));
  }
  return product;
}

Series derivative(const Series& series) {
  Series slope(series.size());
  for (std::size_t n = 1; n < series.size(); ++n) slope[n - 1] = static_cast<double>(n) * series[n];
  return slope;
}

Series integral(const Series& slope, double constant) {
  Series series(slope.size(), constant);
  for (std::size_t n = 1; n < slope.size(); ++n) series[n] = slope[n - 1] / static_cast<double>(n);
  return series;
}

// From 2 f w' + f' w = 0.
Series inverse_root(const Series& f) {
  const Series slope = derivative(f);
  Series reversed(f.size());
  reversed.back() = 1 / std::sqrt(f[0]);
  for (std::size_t n = 1; n < f.size(); ++n) {
    const auto known = std::span(reversed).last(n);
    reversed[f.size() - 1 - n] =
        (dot(std::span(slope).first(n), known) / (2 * static_cast<double>(n)) -
         dot(std::span(f).subspan(1, n), known)) /
        f[0];
  }
  return {reversed.rbegin(), reversed.rend()};
}

Series affine(Series series, double factor, double constant) {
  scale(series, factor);
  series[0] += constant;
  return series;
}

void divide_by_variable(Series& series, int times) {
  series.erase(series.begin(), series.begin() + times);
  series.resize(series.size() + times);
}

struct Correlation {
  Series series;
  double gap;  // 1 - series[0], with its own digits.
};

// sin θ - θ cos θ.
double sine_excess(double angle) {
  if (angle > 0.5) return std::sin(angle) - angle * std::cos(angle);
  double sum = 0;
  double term = angle * angle * angle / 3;
  for (int n = 1; n <= 8; ++n) {
    sum += term;
    term *= -angle * angle / (2 * n * (2 * n + 3));
  }
  return sum;
}

// Returns κ0(c), and replaces c by κ1(c). They follow from κ0' = 1 / (π √(1 - c²)) and κ1' = κ0.
// A leak mixes in 1 and c.
Series rectify(Correlation& c, double leak) {
  using std::numbers::inv_pi;
  const Series slope = derivative(c.series);
  Series numerator = affine(slope, inv_pi, 0);
  Series sine_squared = affine(multiply(c.series, c.series), -1, 0);
  sine_squared[0] = c.gap * (1 + c.series[0]);
  const double sine = std::sqrt(sine_squared[0]);
  if (sine == 0) {
    divide_by_variable(numerator, 1);
    divide_by_variable(sine_squared, 2);
  }
  const double cosine = c.series[0];
  const double angle = std::atan2(sine, cosine);
  Series step = integral(multiply(numerator, inverse_root(sine_squared)), 1 - angle * inv_pi);
  const double kinked = simd::kinked_share(leak);
  scale(c.series, 1 - kinked);
  add_scaled(c.series, kinked, integral(multiply(step, slope), sine * inv_pi + step[0] * cosine));
  c.gap -= kinked * sine_excess(angle) * inv_pi;
  return affine(step, square(1 - leak), 2 * leak);
}

}  // namespace

Vector expand(const Profile& profile, Anchor anchor, Index count) {
  using namespace simd;
  // Dividing by z leaves the last coefficients incomplete.
  Correlation input{Series(count + 2), 1};
  if (anchor == Anchor::middle) {
    input.series[1] = 1;
  } else {
    const bool opposite = anchor == Anchor::opposite;
    input.series[2] = opposite ? 1 / profile.product(0, kSignal) : -1;
    input.gap = opposite ? 2 * input.series[2] : 0;
    input.series[0] = 1 - input.gap;
  }

  Series tangent(input.series.size());
  for (Index l = 0;; ++l) {
    const KernelLayer& layer = profile.layer(l);
    Series kernel = affine(input.series, profile.product(l, kReach), layer.bias_gain);
    add_scaled(kernel, layer.carried, tangent);
    scale(kernel, profile.product(l, kSlope));
    if (l == profile.depth()) return {kernel.begin(), kernel.begin() + count};

    const double signal = profile.product(l, kSignal);
    Correlation output{affine(input.series, signal, profile.product(l, kOffset)),
                       signal * input.gap};
    if (l == 0 && anchor == Anchor::opposite) output.series[0] = -1;
    Series output_tangent = multiply(rectify(output, layer.dual.leak), kernel);
    if (layer.residual) {
      const double skip = profile.product(l, kSkip);
      scale(output.series, profile.product(l, kBranch));
      add_scaled(output.series, skip, input.series);
      output.gap = skip * input.gap + profile.product(l, kBranch) * output.gap;
      output.series[0] = 1 - output.gap;
      add_scaled(output_tangent, 1, tangent);
    }
    input = std::move(output);
    tangent = std::move(output_tangent);
  }
}

}  // namespace tangentia
