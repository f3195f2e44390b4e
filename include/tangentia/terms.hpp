#pragma once

#include <string>

#include "tangentia/differentiable.hpp"

// A loss with several terms, as physics-informed networks have: Σ weight · the mean square of the
// term's residuals.

namespace tangentia {

struct Term {
  std::string name;
  /// Its outputs should be zero. All terms share one row of weights. Its `factors` are used only if
  /// they are one, without inputs, with a column for each weight in their order.
  const DifferentiableModel* residuals = nullptr;
  double weight = 1;
  /// The residuals of the function that is zero everywhere, if they are known.
  MatrixView blank{};
};

/// The terms as one model with one output, whose `Loss::mse` is their loss. It has a point for each
/// component of each term's points, in that order.
struct JoinedTerms {
  std::unique_ptr<DifferentiableModel> model;
  /// These are constant. They make a forecast's residual the root of the loss, relative to that of
  /// the blank residuals or, where those have none, of the initial ones.
  Matrix y;
  Matrix test_y;
};

/// It keeps references to the terms' models. Models that are to be compared take their targets from
/// the first, as `like`.
[[nodiscard]] JoinedTerms join_terms(std::span<const Term> terms,
                                     std::span<const Term> test_terms = {},
                                     const JoinedTerms* like = nullptr);

/// A smaller share of the traces is the rounding of a term that the model meets by its design.
inline constexpr double kNegligibleTrace = 1e-14;

struct BalanceOptions {
  Index top = 5;          ///< Leading eigenvalues wanted of each block.
  Index steps = 100'000;  ///< The curves go this far, if they can be resolved.
};

struct TermBalance {
  std::string name;
  Matrix block;          ///< Of the Gram matrix without weights, with a row for each residual.
  double trace = 0;      ///< The mean of its diagonal.
  Vector eigenvalues;    ///< Of the block over its size, descending.
  bool is_idle = false;  ///< No weight moves it.
};

/// Gradient descent under one set of weights.
struct Weighting {
  Vector weights;
  /// The largest rate that was seen to train, which is at most the kernel's stable limit.
  double max_learning_rate = 0;
  double learning_rate = 0;  ///< The default.
  /// For each term, the root mean square of its residuals in the linearised model.
  std::vector<Curve> curves;
};

struct Balance {
  std::vector<TermBalance> terms;
  Weighting before;  ///< Under the terms' own weights.
  Weighting balanced;
};

/// Σ traces / trace for each (Wang, Yu and Perdikaris, 2022). A term that no weight moves gets 1.
[[nodiscard]] Vector balanced_weights(std::span<const double> traces);

/// At the models' initial weights. It stores the whole Gram matrix twice.
[[nodiscard]] Balance balance(std::span<const Term> terms, const BalanceOptions& options = {},
                              const Execution& execution = {});

/// Weights that follow the traces during training, from a running mean of random probes.
class Balancer {
 public:
  /// ‖Jᵀ signs‖², for the Jacobian J of that term's residuals at the present weights.
  using Probe = std::function<double(Index term, const Vector& signs)>;

  /// `sizes` has each term's number of residuals. After the first time, it probes each term once.
  void renew(std::span<const Index> sizes, const Probe& probe);

  [[nodiscard]] const Vector& traces() const { return traces_; }
  [[nodiscard]] Vector weights() const { return balanced_weights(traces_); }

 private:
  Vector traces_;
  std::uint64_t renewals_ = 0;
};

}  // namespace tangentia
