#include <algorithm>
#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "sphere/constants.hpp"
#include "sphere/expansion.hpp"
#include "sphere/singularities.hpp"

// Frequencies from a threshold on come from the singularities. Lower ones come from the Taylor
// series in a high dimension, and a walk from there down to the wanted one. They are carried as
// ν_k = λ_k / M_k, with M_k the eigenvalue of t^k, in long doubles for their range.

namespace tangentia {
namespace {

constexpr Index kLeastThreshold = 128;
// The work grows as its square; this one serves some 40 layers.
constexpr Index kMostThreshold = 2048;
// The error of the asymptotic series was measured at up to this many times its last term.
constexpr double kTailFactor = 600;

struct Estimate {
  long double value = 0;
  long double error = 0;

  void add(long double factor, const Estimate& other) {
    value += factor * other.value;
    error += factor * other.error;
  }
};

double error_of(const Singularities::Sum& sum) {
  return 32 * kEpsilon * sum.size + kTailFactor * sum.tail;
}

// The eigenvalues of √(1 - t): the one at k = 0, and the ratio of the one at k + 1 to that at k.
double root_mean(double dimension) {
  return std::numbers::sqrt2 * gamma_ratio((dimension - 1) / 2) / gamma_ratio(dimension - 1);
}
template <class T>
T root_ratio(T dimension, T k) {
  return (k - T{0.5}) / (k + dimension - T{0.5});
}

// M_(k+1) / M_k.
template <class T>
T monomial_ratio(T dimension, T k) {
  return (k + 1) / (dimension + 2 * k);
}

std::vector<Estimate> project_taylor(const Vector& taylor, Index dimension, Index count) {
  std::vector<Estimate> scaled(count);
  for (Index k = 0; k < count; ++k) {
    long double weight = 1;
    for (Index n = k; n < std::ssize(taylor); n += 2) {
      scaled[k].value += weight * taylor[n];
      weight *= static_cast<long double>((n + 1) * (n + 2)) /
                static_cast<long double>((n - k + 2) * (n + k + dimension));
    }
  }
  return scaled;
}

// Takes ν from two dimensions higher to this one. Its last two entries lie at the threshold.
void descend(const Singularities& singularities, Index dimension, std::vector<Estimate>& scaled) {
  const auto d = static_cast<long double>(dimension);
  const Index threshold = std::ssize(scaled) - 2;
  const auto sums = singularities.sums(dimension, threshold, threshold + 1);
  long double root = root_mean(static_cast<double>(dimension));
  for (Index k = 0; k < std::ssize(scaled); ++k) {
    if (k >= threshold) {
      scaled[k] = {root * sums[k - threshold].value, -root * error_of(sums[k - threshold])};
    }
    root *= root_ratio<long double>(d, k) / monomial_ratio<long double>(d, k);
  }
  for (Index k = threshold - 1; k >= 0; --k) {
    scaled[k].add(monomial_ratio<long double>(d, k) * monomial_ratio<long double>(d, k + 1),
                  scaled[k + 2]);
  }
}

std::optional<Index> find_threshold(const Singularities& singularities, Index dimension) {
  for (Index threshold = kLeastThreshold; threshold <= kMostThreshold; threshold *= 2) {
    const auto sum =
        singularities.sums(std::max(dimension, 2 * threshold), threshold, threshold)[0];
    if (sum.tail <= kEpsilon / 2 * sum.size && std::isnormal(sum.size)) return threshold;
  }
  return std::nullopt;
}

}  // namespace

std::optional<SphereSpectrum> series_spectrum(const Profile& profile, Index dimension,
                                              Index max_frequency) {
  const Singularities singularities(profile);
  const std::optional<Index> found = find_threshold(singularities, dimension);
  if (!found) return std::nullopt;
  const Index threshold = *found;

  // From twice the threshold on, the Taylor terms die out well within this many.
  Index walked = std::max(dimension, 2 * threshold + dimension % 2);
  std::vector<Estimate> scaled =
      project_taylor(expand(profile, Anchor::middle, 3 * threshold + 256), walked, threshold + 2);
  while (walked > dimension) descend(singularities, walked -= 2, scaled);

  const auto d = static_cast<double>(dimension);
  const auto sums = singularities.sums(dimension, threshold, std::max(threshold, max_frequency));
  SphereSpectrum spectrum(max_frequency + 1);
  Wide monomial = 1;
  Wide root = root_mean(d);
  for (Index k = 0; k <= max_frequency; ++k) {
    const auto degree = static_cast<double>(k);
    auto& [value, error, multiplicity] = spectrum[k];
    if (k < threshold) {
      if (!std::isfinite(scaled[k].value)) return std::nullopt;
      value = monomial * Wide::from_long(scaled[k].value);
      error = monomial * Wide::from_long(scaled[k].error);
      monomial = monomial * monomial_ratio(d, degree);
    } else {
      value = root * sums[k - threshold].value;
      error = root.abs() * error_of(sums[k - threshold]);
    }
    // Each layer rounds the place of the singularities, and λ_k goes as its k-th power.
    const auto layers = static_cast<double>(profile.depth() + 1);
    error = error + value.abs() * (kEpsilon * (16 * layers + 4 * std::sqrt(degree) +
                                               layers * std::min<double>(degree, threshold)));
    root = root * root_ratio(d, degree);
  }
  return spectrum;
}

}  // namespace tangentia
