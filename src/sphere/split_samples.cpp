#include <algorithm>
#include <numeric>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "backend/simd/gegenbauer_sums.hpp"
#include "core/random.hpp"
#include "sphere/constants.hpp"
#include "sphere/energies.hpp"

namespace tangentia {
namespace {

// Least squares takes at most this many harmonics unasked, and four points for each.
constexpr Index kFittedHarmonics = 256;
constexpr Index kMostFitted = 4000;
constexpr Index kMostSampledFrequency = 512;

// Where each frequency's harmonics begin, and the last one's end, within `most` harmonics.
std::vector<Index> harmonic_offsets(Index dimension, Index most) {
  std::vector<Index> offsets{0};
  for (const Wide count : multiplicities(dimension, most)) {
    if (offsets.size() > 1 && count > static_cast<double>(most - offsets.back())) break;
    offsets.push_back(offsets.back() + static_cast<Index>(count.to_double()));
  }
  return offsets;
}

struct HarmonicFit {
  std::vector<Index> offsets;
  Matrix basis;    // One harmonic in each row.
  Matrix inverse;  // Of their Gram matrix on the points.

  [[nodiscard]] Index frequencies() const { return std::ssize(offsets) - 1; }
  [[nodiscard]] MatrixView rows(MatrixView matrix, Index k) const {
    return matrix.slice(offsets[k], offsets[k + 1] - offsets[k]);
  }
  [[nodiscard]] double trace(Index first, Index end) const {
    double sum = 0;
    for (Index j = offsets[first]; j < offsets[end]; ++j) sum += inverse(j, j);
    return sum;
  }
};

// Takes as many frequencies as the points tell apart: noise may be amplified tenfold at most.
HarmonicFit fit_harmonics(MatrixView x, Index most) {
  HarmonicFit fit{harmonic_offsets(x.cols(), most)};
  const Matrix all = transposed(harmonics(x, fit.frequencies() - 1));
  const Matrix gram = row_products(all, all);
  for (;; fit.offsets.resize(1 + fit.frequencies() * 3 / 4)) {
    const Index size = fit.offsets.back();
    const auto solver = cholesky_inverse(Matrix(gram.view().block(0, 0, size, size)), 1);
    if (!solver) continue;
    fit.inverse = entries_of(*solver);
    if (fit.trace(0, fit.frequencies()) * static_cast<double>(x.rows()) >
        10.0 * static_cast<double>(size))
      continue;
    fit.basis = Matrix(all.view().slice(0, size));
    return fit;
  }
}

// Returns the residual.
Matrix add_fitted(MatrixView x, MatrixView y, Energies& energies) {
  const HarmonicFit fit = fit_harmonics(x, std::min(x.rows() / 4, kFittedHarmonics));
  const Matrix coefficients = product(fit.inverse, product(fit.basis, y));
  Matrix residual(y);
  add_scaled(residual.values(), -1,
             transposed(product(transposed(coefficients), fit.basis)).values());
  const double variance =
      square(norm(residual)) / static_cast<double>(std::max<Index>(x.rows() - fit.basis.rows(), 1));
  energies.total = variance;
  for (Index k = 0; k < fit.frequencies(); ++k) {
    const MatrixView own = fit.rows(coefficients, k);
    const double bias = variance * fit.trace(k, k + 1);
    const double energy = square(norm(own)) - bias;
    energies.values.push_back(energy);
    energies.errors.push_back(std::sqrt((4 * std::max(energy, 0.0) + 2 * bias) * bias /
                                        static_cast<double>(own.rows() * own.cols())));
    energies.total += energy;
  }
  // On random points the fit also takes this share of each higher frequency; on a grid it does not.
  const double spent = static_cast<double>(fit.basis.rows()) / static_cast<double>(x.rows());
  scale(residual.values(), std::min(fit.trace(0, fit.frequencies()) / spent, 1 / (1 - spent)));
  return residual;
}

// Entry (i, k) is the mean over j ≠ i of (y_i · y_j) P_k(x_i · x_j).
Matrix pair_means(const Matrix& cosines, Index dimension, MatrixView y, Index count) {
  Matrix means(y.rows(), count);
  for (Index i = 0; i < y.rows(); ++i) {
    Matrix weights = row_products(y.slice(i, 1), y);
    weights(0, i) = 0;
    simd::add_gegenbauer_sums(dimension, cosines.row(i), weights.values(), means.row(i));
  }
  scale(means.values(), 1 / static_cast<double>(y.rows() - 1));
  return means;
}

// By the addition theorem, N_k times the mean over pairs estimates the energy without bias.
void add_paired(const Matrix& cosines, Index dimension, MatrixView residual, Energies& energies) {
  constexpr double kMostNoise = 0.03;
  constexpr double kMostWork = 3e8;
  const auto points = static_cast<double>(residual.rows());
  const std::vector<Wide> counts = multiplicities(dimension, kMostSampledFrequency);
  // Beyond as many harmonics as points, a regular grid would count each frequency twice.
  const Index count = std::min<Index>(
      {std::ranges::upper_bound(counts, Wide(square(kMostNoise * points) / 2)) - counts.begin(),
       dimension == 2 ? residual.rows() / 2 : kMostSampledFrequency,
       static_cast<Index>(kMostWork / square(points))});
  if (count <= std::ssize(energies.values)) return;
  Matrix means = transposed(pair_means(cosines, dimension, residual, count));
  for (Index k = std::ssize(energies.values); k < count; ++k) {
    energies.values.push_back(counts[k].to_double() * centre(means.row(k)));
    energies.errors.push_back(counts[k].to_double() * 2 * norm(means.row(k)) / points);
  }
}

// The density's own energy at the first frequencies is its χ² distance from the uniform one.
bool looks_uniform(const Matrix& cosines, Index dimension) {
  constexpr Index kTested = 4;
  const auto points = static_cast<double>(cosines.rows());
  const Matrix ones = Matrix::column(Vector(cosines.rows(), 1));
  Matrix means = transposed(pair_means(cosines, dimension, ones, kTested + 1));
  const std::vector<Wide> counts = multiplicities(dimension, kTested);
  for (Index k = 1; k <= kTested; ++k) {
    const double count = counts[k].to_double();
    if (count * centre(means.row(k)) > 0.1 + 6 * std::sqrt(2 * count) / points) return false;
  }
  return true;
}

}  // namespace

FrequencySplit split_samples(MatrixView x, MatrixView y) {
  require_data(x, "the input");
  require_target(y, x.rows());
  check_sphere(x.cols(), 0);
  require(x.rows() > 1, "one point has no frequencies");
  constexpr Index kFittedPoints = 50'000;
  const Index paired =
      std::min<Index>(4096, std::lround(std::sqrt(5e8 / static_cast<double>(x.cols()))) + 2);
  const Matrix points =
      unit_rows(sample_rows(x, x.cols() < kFittedHarmonics ? kFittedPoints : paired));

  Energies energies{.outputs = y.cols()};
  const Matrix residual = add_fitted(points, sample_rows(y, points.rows()), energies);
  const bool complete =
      square(norm(residual)) < 1e-20 * energies.total * static_cast<double>(points.rows());
  const Matrix chosen = sample_rows(points, paired);
  const Matrix cosines = row_products(chosen, chosen);
  if (!complete) add_paired(cosines, x.cols(), sample_rows(residual, paired), energies);
  FrequencySplit split = to_shares(std::move(energies), true, complete);
  split.uniform = looks_uniform(cosines, x.cols());
  return split;
}

std::vector<Matrix> frequency_meters(MatrixView x, std::span<const Index> frequencies) {
  if (frequencies.empty()) return {};
  const Index highest = std::ranges::max(frequencies);
  check_sphere(x.cols(), std::ranges::min(frequencies));
  const std::vector<Index> possible = harmonic_offsets(x.cols(), std::min(x.rows(), kMostFitted));
  const Index needed = possible[std::min(highest + 1, std::ssize(possible) - 1)];
  const HarmonicFit fit =
      fit_harmonics(x, std::max(needed, std::min(x.rows() / 4, kFittedHarmonics)));
  require(highest < fit.frequencies(), "these ", x.rows(), " points cannot tell frequency ",
          highest, " from the others; ask for one up to ", fit.frequencies() - 1,
          ", or use more points");
  std::vector<Matrix> meters;
  for (const Index k : frequencies) meters.push_back(product(fit.rows(fit.inverse, k), fit.basis));
  return meters;
}

}  // namespace tangentia
