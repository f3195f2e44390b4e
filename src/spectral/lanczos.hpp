#pragma once

#include <vector>

#include "spectral/dense.hpp"
#include "spectral/quadrature.hpp"
#include "tangentia/execution.hpp"
#include "tangentia/operator.hpp"

namespace tangentia {

/// Independent Lanczos runs, fully reorthogonalised, that share each pass over the operator.
/// One more run from a random vector finds the top eigenvalue, to which the others may be blind.
class Lanczos {
 public:
  /// One run for each row of `starts`.
  Lanczos(const SymmetricOperator& matrix, MatrixView starts, int threads);

  /// Extends every unfinished run by one product.
  void step();

  [[nodiscard]] Index products() const { return products_; }
  /// No run can go further.
  [[nodiscard]] bool finished() const;
  [[nodiscard]] bool top_converged() const { return runs_.back().finished; }
  [[nodiscard]] double top_eigenvalue() const { return top_; }
  /// The size of the perturbation of the operator that rounding amounts to.
  [[nodiscard]] double noise() const;

  /// Rules for the spectral measure of the starts together: their weights sum to ‖starts‖².
  /// `right` must exceed the top eigenvalue.
  struct Rules {
    Rule gauss;
    Rule lobatto;
  };
  [[nodiscard]] Rules rules(double right) const;

  /// Applies functions of the matrix to the starts, within the first `share` of each run's basis.
  /// It holds a reference to the runs, and serves until they are extended.
  class Functions {
   public:
    Functions(const Lanczos& lanczos, double share);
    /// Row j · starts + i is function(j, matrix) times start i.
    [[nodiscard]] Matrix apply(Index count,
                               const std::function<double(Index, double)>& function) const;

   private:
    const Lanczos& lanczos_;
    std::vector<DenseEigenpairs> pairs_;
  };

 private:
  struct Run {
    Index start = 0;
    double length = 0;  ///< Of the start vector.
    detail::Storage<double> basis;
    Jacobi jacobi;
    bool finished = false;
  };

  void extend(Run& run, std::span<double> product) const;
  void update_top();

  const SymmetricOperator& matrix_;
  int threads_;
  Index starts_;
  std::vector<Run> runs_;
  Index products_ = 0;
  double top_ = 0;
};

/// Throws `Cancelled` if cancelled.
double top_eigenvalue(const SymmetricOperator& matrix, const Execution& execution);

}  // namespace tangentia
