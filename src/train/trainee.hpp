#pragma once

#include <memory>

#include "core/random.hpp"
#include "dynamics/objective.hpp"
#include "train/descent.hpp"
#include "train/plan.hpp"

namespace tangentia {

/// A run has diverged once its residual is this many times the larger of 1 and its first.
inline constexpr double kDivergence = 1e15;

/// A model in training, in whichever precision and on whichever engine.
class Trainee {
 public:
  Trainee(const Plan& plan, Index points, std::uint64_t seed);
  virtual ~Trainee() = default;

  [[nodiscard]] const Plan& plan() const { return plan_; }
  /// Finds the gradient on the next batch, and returns that batch with its residuals.
  virtual const Objective& differentiate() = 0;
  /// Takes a step along that gradient, at this share of the rate.
  virtual void descend(double share) = 0;
  /// Changes the later steps of gradient descent. The velocity carries over.
  virtual void retune(const Stride& stride) = 0;
  /// All training points, with their residuals at the weights of the last `differentiate`.
  virtual const Objective& whole() = 0;
  /// At the current weights: on the test points, or else on the training points.
  [[nodiscard]] virtual Matrix test_outputs() const = 0;
  [[nodiscard]] virtual Weights weights() const = 0;
  /// Adds what the monitors see of these weights, which are the current ones.
  virtual void monitor(const Weights& /*weights*/, Reading& /*reading*/) const {}
  /// `Reading::distance`.
  [[nodiscard]] virtual double distance(const Weights& weights) const = 0;

 protected:
  [[nodiscard]] bool is_full_batch() const { return plan_.batch_size == std::ssize(order_); }
  /// Each epoch is shuffled.
  std::span<const Index> next_batch();

 private:
  Plan plan_;
  Random random_;
  std::vector<Index> order_;
  Index next_;
};

/// The fast steps of our own networks, which must be without an encoding. It keeps references to
/// the network, the weights and the views.
std::unique_ptr<Trainee> network_trainee(const Network& network, const Weights& initial,
                                         MatrixView x, MatrixView test_x, MatrixView y,
                                         const TrainOptions& options, const Execution& execution);

}  // namespace tangentia
