
#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/ranks.hpp"
#include "core/require.hpp"
#include "core/text.hpp"
#include "kernel/tiled/tiled_gram.hpp"
#include "linalg/ridged.hpp"

namespace tangentia {
namespace {

using simd::kTile;
// Below this many points the Gram matrix fits in a cache either way, and float32 gains little,
// unless the entries take this many operations and are many more than the sampled ones.
constexpr Index kFloat32Points = 1500;
constexpr double kFloat32Operations = 5e8;
// Rows of the matrix that are recomputed in double precision to measure float32's rounding.
constexpr Index kSampledRows = 32;
// The rounding of the sums varies with the vector. This many cost no more than one.
constexpr Index kSampledVectors = 3;
// Compares products with sampled rows of the exact matrix, which covers the rounding of the
// entries and of the sums alike.
double measured_entry_error(const SymmetricOperator& matrix, const TiledSystem& system,
                            double trace, int threads) {
  const MatrixView x = system.x();
  Random random(0, Stream::solver);
  Matrix vectors(kSampledVectors, matrix.size());
  random.fill_normal(vectors.values());
  Matrix products(kSampledVectors, matrix.size());
  matrix.apply(vectors, products.view());

  const Index repeats = system.rows_per_point();
  std::vector<Index> chosen(ceil_div(kSampledRows, repeats));
  for (Index& point : chosen) point = random.below(x.rows());
  const auto sample = system.points<double>(select_rows(x, chosen), 1);
  Padded<double> exact(kSampledRows, matrix.size());
  parallel_for(ceil_div(x.rows(), kTile), threads, [&](Index block, int /*worker*/) {
    const auto columns =
        system.points<double>(x.slice(block * kTile, tile_extent(block, x.rows())), 1);
    for (Index col = 0; col < columns->size(); col += kTile) {
      sample->compute(0, *columns, col,
                      exact.view().block(0, block * kTile * repeats + col, kSampledRows,
                                         tile_extent(col / kTile, columns->size())));
    }
  });
  Vector squares(kSampledVectors);
  for (Index i = 0; i < kSampledRows; ++i) {
    const Index row = chosen[i / repeats] * repeats + i % repeats;
    for (Index v = 0; v < kSampledVectors && sample->diagonal()[i] > 0; ++v) {
      const double wanted = dot(exact.view().row(i), vectors.row(v));
      squares[v] += square(products(v, row) - wanted) / (sample->diagonal()[i] * trace);
    }
  }
  return std::max<double>(std::sqrt(std::ranges::max(squares) / kSampledRows), kEpsilon32 / 4);
}

double tile_rounding(const SymmetricOperator& matrix, const TiledSystem& system,
                     Precision precision, int threads) {
  const Vector diagonal = system.diagonal(Points::training, threads);
  const double trace = std::reduce(diagonal.begin(), diagonal.end());
  const double entry_error = precision == Precision::float32
                                 ? measured_entry_error(matrix, system, trace, threads)
                                 : system.resolution({});
  return rounding_of(diagonal, entry_error);
}

}  // namespace

double rounding_of(const Vector& diagonal, double entry_error) {
  return 2 * entry_error * std::sqrt(std::ranges::max(diagonal)) *
         std::sqrt(std::reduce(diagonal.begin(), diagonal.end()));
}

Precision TiledSystem::precision_for(std::optional<Precision> wanted, double accuracy) const {
  if (wanted) return *wanted;
  const Index points = x().rows();
  const double operations = square(static_cast<double>(size())) * entry_cost();
  const bool pays =
      points >= kFloat32Points || (points >= 16 * kSampledRows && operations >= kFloat32Operations);
  // Float32 cannot meet an accuracy near its own precision, so there it is not tried.
  return pays && accuracy >= 1e-6 && fits_float32(Points::training) ? Precision::float32
                                                                    : Precision::float64;
}

double TiledSystem::working_bytes(Precision precision) const {
  return bytes(x().rows(), precision) +
         8 * static_cast<double>(size()) * (kSampledRows + 5 * kSampledVectors);
}

double TiledSystem::room_beside(double fixed, SolverMemory solver,
                                const Execution& execution) const {
  require_memory(fixed + solver.least,
                 text("even with no part of it stored, the Gram matrix of ", x().rows(), " points"),
                 execution);
  return std::max(least_over(execution.ranks, memory_budget(execution)) - fixed, solver.least);
}

PlannedGram TiledSystem::gram(Precision precision, SolverMemory solver,
                              const Execution& execution) const {
  const double room = room_beside(working_bytes(precision), solver, execution);
  require(precision == Precision::float64 || fits_float32(Points::training),
          "the kernel's values lie outside the range of float32; use float64 or scale the inputs");
  const double stored = std::min(tile_bytes(size(), precision, execution.ranks),
                                 room - std::max(solver.least, std::min(solver.wanted, room / 2)));
  auto bare = tiled_gram(*this, precision, stored, execution);
  const Ridged::Rounding rounding{
      tile_rounding(*bare, *this, precision, execution.threads),
      precision == Precision::float32 || resolution({}) > kEntryRounding};
  return {std::make_unique<Ridged>(std::move(bare), ridge(), rounding), room - stored};
}

}  // namespace tangentia
