#include "spectral/lanczos.hpp"

#include <algorithm>
#include <limits>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/require.hpp"
#include "base/vectors.hpp"

namespace tangentia {
namespace {

// On the residual; the error of a well separated value is about its square.
constexpr double kTopTolerance = 1e-7;

void append(Rule& whole, const Rule& part, double weight) {
  whole.nodes.insert(whole.nodes.end(), part.nodes.begin(), part.nodes.end());
  for (const double share : part.weights) whole.weights.push_back(weight * share);
}

}  // namespace

Lanczos::Lanczos(const SymmetricOperator& matrix, MatrixView starts, int threads)
    : matrix_(matrix), threads_(threads), starts_(starts.rows()) {
  const auto add_run = [&](std::span<const double> start, Index position) {
    Run run{.start = position};
    run.basis.assign(start.begin(), start.end());
    run.length = normalize(run.basis);
    if (run.length > 0) runs_.push_back(std::move(run));
  };
  for (Index i = 0; i < starts.rows(); ++i) add_run(starts.row(i), i);
  Vector random(matrix.size());
  Random(0, Stream::solver).fill_normal(random);
  add_run(random, starts_);
}

bool Lanczos::finished() const { return std::ranges::all_of(runs_, &Run::finished); }

double Lanczos::noise() const {
  return matrix_.rounding_error() + 4 * std::numeric_limits<double>::epsilon() * top_;
}

void Lanczos::step() {
  const Index size = matrix_.size();
  std::vector<Run*> active;
  for (Run& run : runs_) {
    if (!run.finished) active.push_back(&run);
  }
  Matrix vectors = Matrix::uninitialized(std::ssize(active), size);
  Matrix products = Matrix::uninitialized(vectors.rows(), size);
  for (Index i = 0; i < vectors.rows(); ++i) {
    std::copy(active[i]->basis.end() - size, active[i]->basis.end(), vectors.row(i).begin());
  }
  matrix_.apply(vectors, products.view());
  ++products_;
  parallel_for(vectors.rows(), threads_,
               [&](Index i, int /*worker*/) { extend(*active[i], products.row(i)); });
  if (active.back() == &runs_.back()) update_top();
}

void Lanczos::extend(Run& run, std::span<double> product) const {
  const Index size = matrix_.size();
  const MatrixView basis(run.basis.data(), std::ssize(run.basis) / size, size);
  const Index last = basis.rows() - 1;
  if (last > 0) add_scaled(product, -run.jacobi.off_diagonal.back(), basis.row(last - 1));
  run.jacobi.diagonal.push_back(dot(basis.row(last), product));
  add_scaled(product, -run.jacobi.diagonal.back(), basis.row(last));
  const double coupling = orthogonalize(basis, product);
  run.finished = coupling <= noise() || basis.rows() == size;
  run.jacobi.off_diagonal.push_back(run.finished ? 0 : coupling);
  if (run.finished) return;
  normalize(product);
  run.basis.insert(run.basis.end(), product.begin(), product.end());
}

void Lanczos::update_top() {
  Run& run = runs_.back();
  const RitzValue top = largest_ritz_value(run.jacobi);
  top_ = std::max(top.value, 0.0);
  run.finished = run.finished || top.residual <= kTopTolerance * top_;
}

Lanczos::Rules Lanczos::rules(double right) const {
  std::vector<Rules> parts(runs_.size() - 1);
  parallel_for(std::ssize(parts), threads_, [&](Index i, int /*worker*/) {
    const Run& run = runs_[i];
    Rule gauss = gauss_rule(run.jacobi);
    require_semidefinite(std::ranges::min(gauss.nodes), top_, noise());
    // Rounding can leave eigenvalues just below zero.
    const double left = std::min(0.0, std::ranges::min(gauss.nodes)) - noise();
    parts[i].lobatto = run.finished ? gauss : lobatto_rule(run.jacobi, left, right);
    parts[i].gauss = std::move(gauss);
  });
  Rules whole;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    append(whole.gauss, parts[i].gauss, square(runs_[i].length));
    append(whole.lobatto, parts[i].lobatto, square(runs_[i].length));
  }
  return whole;
}

Lanczos::Functions::Functions(const Lanczos& lanczos, double share) : lanczos_(lanczos) {
  for (const Run& run : std::span(lanczos.runs_).first(lanczos.runs_.size() - 1)) {
    Jacobi jacobi = run.jacobi;
    if (!run.finished)
      jacobi.diagonal.resize(
          std::lround(std::ceil(share * static_cast<double>(jacobi.diagonal.size()))));
    pairs_.push_back(tridiagonal_eigenpairs(jacobi.diagonal, jacobi.off_diagonal));
  }
}

Matrix Lanczos::Functions::apply(Index count,
                                 const std::function<double(Index, double)>& function) const {
  const Index size = lanczos_.matrix_.size();
  Matrix results(count * lanczos_.starts_, size);
  for (std::size_t r = 0; r < pairs_.size() && count > 0; ++r) {
    const Run& run = lanczos_.runs_[r];
    const auto& [values, vectors] = pairs_[r];
    Matrix weights(count, vectors.rows());
    for (Index j = 0; j < count; ++j) {
      for (Index k = 0; k < vectors.rows(); ++k)
        weights(j, k) = run.length * vectors(k, 0) * function(j, values[k]);
    }
    const Matrix own =
        product(product(weights, vectors), MatrixView(run.basis.data(), vectors.rows(), size));
    for (Index j = 0; j < count; ++j)
      std::ranges::copy(own.row(j), results.row(j * lanczos_.starts_ + run.start).begin());
  }
  return results;
}

double top_eigenvalue(const SymmetricOperator& matrix, const Execution& execution) {
  Lanczos lanczos(matrix, {}, execution.threads);
  while (!lanczos.top_converged()) {
    if (!keep_going(execution, "extreme eigenvalue", 0.5)) throw Cancelled();
    lanczos.step();
  }
  return lanczos.top_eigenvalue();
}

}  // namespace tangentia
