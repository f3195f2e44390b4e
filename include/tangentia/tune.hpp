#pragma once

#include <span>
#include <vector>

#include "tangentia/differentiable.hpp"

namespace tangentia {

/// One way to train one of the networks. What it leaves out is as in the options.
struct Trial {
  Index network = 0;  ///< Its position among those given.
  std::optional<double> learning_rate{};
  std::optional<Index> batch_size{};
};

struct Candidate {
  Index network = 0;  ///< Its position among those given.
  Forecast forecast;
  Index trial = 0;  ///< Likewise.
};

/// What a tuning throws if it is cancelled once the kernels have answered.
struct CancelledTuning : Cancelled {
  explicit CancelledTuning(std::vector<Candidate> found) : ranked(std::move(found)) {}
  std::vector<Candidate> ranked;  ///< By what was found until then.
};

/// The best stop of the real network, or else of the kernel. None if that one diverges.
[[nodiscard]] std::optional<TestPoint> ranking_point(const Forecast& forecast);

/// The epochs to the goal of the real network, or else of the kernel.
[[nodiscard]] std::optional<double> ranking_epochs(const Forecast& forecast);

/// Ranks the trials by the test residual at their best stop within `options.steps`. Without test
/// points, the training points stand in. With a `target_loss`, it ranks them by the epochs to that
/// instead, and one real run stands for all lower rates where it can.
///
/// The kernel makes a shortlist, whose real networks then race under one `options.effort`: their
/// runs double in length, and the worst wait whenever the effort cannot finish all. These come
/// first, in the order of their `real` answers, and any that diverges comes last. Throws
/// `Cancelled` if cancelled.
[[nodiscard]] std::vector<Candidate> tune(std::span<const Network> networks,
                                          std::span<const Trial> trials, MatrixView x, MatrixView y,
                                          const ForecastOptions& options,
                                          const Execution& execution = {});

/// The same for your own models, which take the place of the networks.
[[nodiscard]] std::vector<Candidate> tune(std::span<const DifferentiableModel* const> models,
                                          std::span<const Trial> trials, MatrixView y,
                                          const ForecastOptions& options,
                                          const Execution& execution = {});

/// The same with one trial for each network.
[[nodiscard]] std::vector<Candidate> tune(std::span<const Network> networks, MatrixView x,
                                          MatrixView y, const ForecastOptions& options,
                                          const Execution& execution = {});

/// An effort that lets the race find a winner and train it to the end: about a sixth of training
/// them all.
[[nodiscard]] double racing_effort(std::span<const Network> networks, std::span<const Trial> trials,
                                   MatrixView x, MatrixView y, const ForecastOptions& options);

}  // namespace tangentia
