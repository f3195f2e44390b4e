#include "analysis/noise_spectrum.hpp"

#include <numeric>
#include <ranges>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "linalg/eigensolver.hpp"
#include "linalg/lanczos.hpp"
#include "tangentia/eigenpairs.hpp"

namespace tangentia {
namespace {

// Random probes count a few lone eigenvalues badly, so the leading ones are found outright.
constexpr Index kLeading = 8;
constexpr double kLeadingTolerance = 1e-2;
constexpr Index kProbes = 4;
constexpr Index kOutliers = 12;
constexpr Index kProbeProducts = 12;

Vector lengths_of(const TangentSystem& system, const SymmetricOperator& gram,
                  const Execution& execution) {
  Vector lengths = system.diagonal(Points::training, execution.threads);
  for (double& length : lengths) length += system.ridge();
  constexpr Index kBlock = 64;
  for (Index first = std::ssize(lengths); first < gram.size(); first += kBlock) {
    if (!keep_going(execution, "diagonal",
                    static_cast<double>(first) / static_cast<double>(gram.size())))
      throw Cancelled();
    Matrix units(std::min(kBlock, gram.size() - first), gram.size());
    for (Index i = 0; i < units.rows(); ++i) units(i, first + i) = 1;
    Matrix rows = Matrix::uninitialized(units.rows(), units.cols());
    gram.apply(units, rows.view());
    for (Index i = 0; i < units.rows(); ++i) lengths.push_back(rows(i, first + i));
  }
  return lengths;
}

// Random signs without the leading directions, and then the longest points.
Matrix probes_for(const Vector& lengths, MatrixView leading) {
  const Index size = std::ssize(lengths);
  Matrix starts(kProbes + std::min(kOutliers, size), size);
  Random random(0, Stream::solver, 2);
  for (double& value : starts.values().first(kProbes * size))
    value = random.bits() % 2 == 0 ? 1 : -1;
  remove_components(leading, starts.view().slice(0, kProbes), 1);
  auto order = std::ranges::to<std::vector>(std::views::iota(Index{0}, size));
  std::ranges::stable_sort(order, std::greater{}, [&](Index i) { return lengths[i]; });
  for (Index i = kProbes; i < starts.rows(); ++i) starts(i, order[i - kProbes]) = 1;
  return starts;
}

}  // namespace

double noise_spectrum_bytes(Index size) {
  return std::max(eigensolver_bytes(size, kLeading),
                  Lanczos::least_bytes(size, kProbes + kOutliers));
}

NoiseSpectrum noise_spectrum(const TangentSystem& system, const SymmetricOperator& gram, double top,
                             const Execution& execution) {
  const Vector lengths = lengths_of(system, gram, execution);
  const double longest = std::ranges::max(lengths);
  NoiseSpectrum spectrum{
      .top = top / static_cast<double>(system.count(Points::training)),
      .longest = longest,
      .weighted_length =
          norm(lengths) * (norm(lengths) / std::reduce(lengths.begin(), lengths.end()))};
  const Eigenpairs leading =
      leading_eigenpairs(gram, std::min(kLeading, gram.size()), kLeadingTolerance, execution);
  const Matrix starts = probes_for(lengths, leading.vectors);
  Lanczos lanczos(gram, starts, noise_spectrum_bytes(gram.size()), execution.threads);
  while (lanczos.products() < kProbeProducts && !lanczos.finished() && !lanczos.is_full()) {
    if (!keep_going(execution, "noise of the batches", 0.5)) throw Cancelled();
    lanczos.step();
  }

  const Lanczos::Functions functions(lanczos, 1);
  const auto outputs = static_cast<double>(system.rows_per_point());
  QuadratureRule counts{functions.nodes(), Vector(functions.nodes().size())};
  for (Index i = 0; i < starts.rows(); ++i) {
    const Vector weights = functions.weights(i, i, starts.rows());
    if (i < kProbes) {
      add_scaled(counts.weights, 1 / (kProbes * outputs), weights);
    } else {
      spectrum.outliers.push_back(in_bands({functions.nodes(), weights}, kBandFactor));
    }
  }
  counts.nodes.append_range(leading.values);
  counts.weights.resize(counts.nodes.size(), 1 / outputs);
  spectrum.bands = in_bands(counts, kBandFactor);
  return spectrum;
}

}  // namespace tangentia
