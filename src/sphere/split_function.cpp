#include <algorithm>
#include <numbers>
#include <numeric>

#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "linalg/fourier.hpp"
#include "sphere/constants.hpp"
#include "sphere/energies.hpp"
#include "sphere/legendre.hpp"

namespace tangentia {
namespace {

// Shares that differ by less than this are equal to rounding.
constexpr double kRounding = 1e-12;

Matrix sample(const SphereFunction& function, const Matrix& x) {
  Matrix y = function(x);
  require_data(y, "the function's value");
  require(y.rows() == x.rows(), "the function gave ", y.rows(), " rows for ", x.rows(), " points");
  return y;
}

// Even angles that avoid the round ones, where a formula may jump or be singular.
Complex turn(Index j, Index count) {
  return std::polar(1.0, 2 * std::numbers::pi * (static_cast<double>(j) + std::numbers::egamma) /
                             static_cast<double>(count));
}

// The mean energy of each Fourier mode, over circles of `size` consecutive rows.
Energies circle_energies(const Matrix& y, Index size) {
  const double circles = static_cast<double>(y.rows()) / static_cast<double>(size);
  Energies energies{
      Vector((size + 1) / 2), {}, square(norm(y)) / static_cast<double>(y.rows()), y.cols()};
  Fourier fourier(size);
  for (Index first = 0; first < y.rows(); first += size) {
    for (Index c = 0; c < y.cols(); ++c) {
      const std::vector<Complex> modes = fourier.coefficients(&y.row(first)[c], y.cols());
      for (Index k = 0; k < std::ssize(energies.values); ++k) {
        energies.values[k] += (k > 0 ? 2 : 1) * std::norm(modes[k]) / circles;
      }
    }
  }
  return energies;
}

Energies on_circle(const SphereFunction& function, Index size) {
  Matrix x(size, 2);
  for (Index j = 0; j < size; ++j) {
    x(j, 0) = turn(j, size).real();
    x(j, 1) = turn(j, size).imag();
  }
  return circle_energies(sample(function, x), size);
}

// Gauss's rule across the rings and a transform along each are exact below frequency `rings`.
Energies on_globe(const SphereFunction& function, Index rings) {
  const QuadratureRule rule = legendre_rule(rings);
  const Index size = 2 * rings;
  const auto width = [&](Index ring) { return std::sqrt(1 - square(rule.nodes[ring])); };
  Matrix x(rings * size, 3);
  for (Index i = 0; i < x.rows(); ++i) {
    const Complex around = width(i / size) * turn(i % size, size);
    std::ranges::copy(std::array{rule.nodes[i / size], around.real(), around.imag()},
                      x.row(i).begin());
  }
  const Matrix y = sample(function, x);

  Energies energies{.values = Vector(rings), .outputs = y.cols()};
  const AssociatedLegendre legendre(rings - 1);
  Fourier fourier(size);
  for (Index c = 0; c < y.cols(); ++c) {
    std::vector<Complex> coefficients(rings * rings);
    for (Index ring = 0; ring < rings; ++ring) {
      const std::vector<Complex> modes = fourier.coefficients(&y.row(ring * size)[c], y.cols());
      for (const Complex mode : modes) energies.total += rule.weights[ring] * std::norm(mode);
      legendre.visit(rule.nodes[ring], width(ring), [&](Index k, Index order, double value) {
        coefficients[order * rings + k] += rule.weights[ring] * value * modes[order];
      });
    }
    for (Index i = 0; i < rings * rings; ++i) {
      energies.values[i % rings] += (i >= rings ? 2 : 1) * std::norm(coefficients[i]);
    }
  }
  return energies;
}

// Successive sizes share no factor, so that they cannot alias a frequency alike. Those after the
// first `usual` are for a function of which more than 1% still lies beyond.
FrequencySplit refine(const SphereFunction& function,
                      Energies (*measure)(const SphereFunction&, Index),
                      std::span<const Index> sizes, std::size_t usual) {
  Energies coarse = measure(function, sizes[0]);
  for (std::size_t level = 1;; ++level) {
    Energies fine = measure(function, sizes[level]);
    Energies both{Vector(fine.values.begin(), fine.values.begin() + std::ssize(coarse.values)),
                  coarse.values, fine.total, fine.outputs};
    for (std::size_t k = 0; k < both.values.size(); ++k) {
      both.errors[k] = std::abs(both.values[k] - coarse.values[k]);
    }
    const double rest = fine.total - std::reduce(both.values.begin(), both.values.end());
    const bool exact = std::max(rest, std::ranges::max(both.errors)) <= kRounding * fine.total;
    if (exact || level + 1 == sizes.size() || (level + 1 >= usual && rest < 0.01 * fine.total)) {
      return to_shares(std::move(both), false, exact);
    }
    coarse = std::move(fine);
  }
}

Matrix great_circles(Index dimension, Index count, Index size, Random& random) {
  Matrix x(count * size, dimension);
  Matrix plane(2, dimension);
  for (Index circle = 0; circle < count; ++circle) {
    random.fill_normal(plane.values());
    normalize(plane.row(0));
    orthogonalize(plane.view().slice(0, 1), plane.row(1));
    normalize(plane.row(1));
    for (Index j = 0; j < size; ++j) {
      add_scaled(x.row(circle * size + j), turn(j, size).real(), plane.row(0));
      add_scaled(x.row(circle * size + j), turn(j, size).imag(), plane.row(1));
    }
  }
  return x;
}

// The mean of f(x) f(x') at the angle θ is both Σ c_m cos mθ and Σ E_k P_k(cos θ). This takes the c
// to the E, by Chebyshev's recurrence in the basis of the P_k.
Vector to_gegenbauer(const Vector& modes, double dimension) {
  Vector sum(modes.size() + 1);
  Vector previous(sum.size());
  Vector current(sum.size());
  current[0] = 1;
  for (std::size_t m = 0; m < modes.size(); ++m) {
    add_scaled(sum, modes[m], current);
    scale(previous, -1);
    for (std::size_t k = 0; k <= m; ++k) {
      const double down = static_cast<double>(k) / (2 * static_cast<double>(k) + dimension - 2);
      const double term = (m > 0 ? 2 : 1) * current[k];
      if (k > 0) previous[k - 1] += down * term;
      previous[k + 1] += (1 - down) * term;
    }
    std::swap(previous, current);
  }
  return sum;
}

// Nothing if the function has more than rounding in the upper modes and `must_end` is set.
std::optional<FrequencySplit> along_great_circles(const SphereFunction& function, Index dimension,
                                                  Index size, bool must_end) {
  constexpr Index kBatches = 32;
  constexpr double kMostError = 0.1;
  const Index circles = std::clamp<Index>(400'000 / dimension / size, 1, 8192 / size);
  Random random(0, Stream::solver);
  Matrix batches(size / 4 + 1, kBatches);
  Energies energies;
  bool ends = true;
  for (Index batch = 0; batch < kBatches; ++batch) {
    Energies modes =
        circle_energies(sample(function, great_circles(dimension, circles, size, random)), size);
    for (double& energy : modes.values) {
      if (energy < square(kRounding) * modes.total) energy = 0;
    }
    ends &= norm(std::span(modes.values).subspan(batches.rows())) == 0;
    if (must_end && !ends) return std::nullopt;
    const Vector values = to_gegenbauer(modes.values, static_cast<double>(dimension));
    for (Index k = 0; k < batches.rows(); ++k) batches(k, batch) = values[k];
    energies.total += modes.total / kBatches;
    energies.outputs = modes.outputs;
  }
  for (Index k = 0; k < batches.rows(); ++k) {
    const double mean = centre(batches.row(k));
    const double error = norm(batches.row(k)) / std::sqrt(kBatches * (kBatches - 1));
    if (!ends && k > 1 && error > kMostError * energies.total) break;
    energies.values.push_back(mean);
    energies.errors.push_back(error);
  }
  return to_shares(std::move(energies), true, ends);
}

}  // namespace

FrequencySplit split_function(const SphereFunction& function, Index dimension) {
  check_sphere(dimension, 0);
  static constexpr Index kPoints[] = {243, 1024, 3125, 16'384, 78'125, 524'288};
  static constexpr Index kRings[] = {18, 40, 81, 160, 405, 640};
  if (dimension == 2) return refine(function, on_circle, kPoints, 5);
  if (dimension == 3) return refine(function, on_globe, kRings, 4);
  if (auto split = along_great_circles(function, dimension, 45, true)) return *split;
  return along_great_circles(function, dimension, 256, false).value();
}

}  // namespace tangentia
