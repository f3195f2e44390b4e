#pragma once

#include <functional>
#include <vector>

#include "linalg/krylov.hpp"
#include "tangentia/execution.hpp"
#include "tangentia/operator.hpp"

namespace tangentia {

/// Lanczos runs, fully reorthogonalised, that share each pass over the operator. Each start has a
/// run of its own. But where products are slow, starts and some random vectors form blocks, which
/// need far fewer of them. One more run from a random vector finds the top eigenvalue, to which the
/// others may be blind.
class Lanczos {
 public:
  /// With the fewest bytes that are of use, and with as many as a typical forecast takes.
  static double least_bytes(Index size, Index starts);
  static double typical_bytes(Index size, Index starts);

  /// Takes at most `memory` bytes. Each set of `together` adjacent starts stays in one run.
  Lanczos(const SymmetricOperator& matrix, MatrixView starts, double memory, int threads,
          Index together = 1);

  /// Extends every unfinished run by one product. There must be room for it.
  void step();

  [[nodiscard]] Index products() const { return products_; }
  /// No run can go further.
  [[nodiscard]] bool finished() const;
  /// A basis has no room for another product.
  [[nodiscard]] bool is_full() const;
  /// So many products are worth taking before the rules are formed again.
  [[nodiscard]] Index products_between_rules() const;
  [[nodiscard]] bool top_converged() const { return top_converged_; }
  [[nodiscard]] double top_eigenvalue() const { return top_; }
  /// The size of the perturbation of the operator that rounding amounts to.
  [[nodiscard]] double noise() const;

  /// SpectralMeasure for the spectral measure of the starts together: their weights sum to
  /// ‖starts‖². `right` must exceed the top eigenvalue.
  [[nodiscard]] SpectralMeasure rules(double right) const;

  /// Applies functions of the matrix to the starts, within the first `share` of each run's basis.
  /// It holds a reference to the runs, and serves until they are extended.
  class Functions {
   public:
    Functions(const Lanczos& lanczos, double share);
    /// Of the matrix, to which the starts may be blind.
    [[nodiscard]] double top_eigenvalue() const { return lanczos_.top_; }
    /// The Ritz values of all runs.
    [[nodiscard]] const Vector& nodes() const { return nodes_; }
    /// For each node, the product of the components of two starts, summed over every `period`-th
    /// such pair. The two must be in one run.
    [[nodiscard]] Vector weights(Index first, Index second, Index period) const;
    /// Row j · starts + i is start i, with its part at each node k times function(j, i, k).
    [[nodiscard]] Matrix apply(Index count,
                               const std::function<double(Index, Index, Index)>& function) const;

   private:
    const Lanczos& lanczos_;
    Vector nodes_;
    std::vector<Matrix> vectors_;     ///< For each run, its Ritz vectors in its basis.
    std::vector<Matrix> components_;  ///< For each run, a row of them for each start.
  };

 private:
  struct Run {
    Index first_start;
    KrylovSpace space;
  };

  void update_top();

  const SymmetricOperator& matrix_;
  int threads_;
  Index starts_;
  bool in_blocks_;
  std::vector<Run> runs_;
  KrylovSpace random_;
  Index products_ = 0;
  double top_ = 0;
  bool top_converged_ = false;
};

/// Throws `Cancelled` if cancelled.
double top_eigenvalue(const SymmetricOperator& matrix, const Execution& execution);

}  // namespace tangentia
