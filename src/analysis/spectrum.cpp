#include "tangentia/spectrum.hpp"

#include <algorithm>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "linalg/eigensolver.hpp"
#include "linalg/lanczos.hpp"

namespace tangentia {
namespace {

double smallest_eigenvalue(Matrix matrix, const Execution& execution) {
  const auto inverse = cholesky_inverse(std::move(matrix), execution.threads);
  return inverse ? 1 / top_eigenvalue(*inverse, execution) : 0;
}

// Groups the values that their errors cannot tell apart. `pairs` holds values beyond `top`,
// which show whether the last group goes on.
void count_multiplicities(const Eigenpairs& pairs, Index top, Index points, Spectrum& result) {
  const Index count = std::ssize(pairs.values);
  for (Index first = 0; first < top;) {
    Index end = first + 1;
    while (end < count && pairs.values[first] - pairs.values[end] <=
                              pairs.residuals[first] + pairs.residuals[end] + result.resolution) {
      ++end;
    }
    result.multiplicities.insert(result.multiplicities.end(), std::min(end, top) - first,
                                 end - first);
    result.last_multiplicity_cut = end == count && count < points;
    first = end;
  }
}

}  // namespace

bool Spectrum::cuts_multiplicity() const {
  Index end = 0;
  while (end < std::ssize(multiplicities)) end += multiplicities[end];
  return end > std::ssize(multiplicities);
}

Spectrum spectrum(const TangentSystem& system, const SpectrumOptions& options,
                  const Execution& execution) {
  require(options.top >= 1, "the number of eigenvalues is ", options.top, "; it must be positive");
  const Index points = system.size();
  const Index top = std::min(options.top, points);
  const double per_point = 1 / static_cast<double>(system.count(Points::training));
  if (points <= options.dense_limit) {
    require_memory(8 * square(static_cast<double>(points)),
                   "the smallest eigenvalue, which a lower dense limit leaves out,", execution);
  }
  Spectrum result;
  Eigenpairs& pairs = result.leading;
  {
    // Two more, so that a pair, as on the circle, is seen to end.
    const Index count = std::min(top + 2, points);
    const double solver = eigensolver_bytes(points, count);
    const auto gram = system.gram(Precision::float64, {solver, solver}, execution).matrix;
    pairs = leading_eigenpairs(*gram, count, 1e-10, execution);
    result.resolution = per_point * (gram->rounding_error() + 16 * kEpsilon * pairs.values[0]);
  }
  scale(pairs.values, per_point);
  scale(pairs.residuals, per_point);
  for (double& value : pairs.values) {
    require_semidefinite(value, pairs.values[0], result.resolution);
    if (value <= result.resolution) value = 0;
  }
  count_multiplicities(pairs, top, points, result);
  pairs.values.resize(top);
  pairs.residuals.resize(top);
  pairs.vectors = Matrix(pairs.vectors.view().slice(0, top));

  if (points <= options.dense_limit) {
    const double smallest = per_point * smallest_eigenvalue(system.entries(execution), execution);
    result.smallest = smallest > result.resolution ? smallest : 0;
  }
  return result;
}

}  // namespace tangentia
