#pragma once

#include <functional>
#include <memory>

#include "tangentia/factors.hpp"
#include "tangentia/forecast.hpp"
#include "tangentia/train.hpp"

namespace tangentia {

class ModelKernel;
class Trainee;

/// A model that is bound to its points, and that can be evaluated and differentiated at any
/// weights: all that training sees. The training points come first, and any test points after them.
class DifferentiableModel {
 public:
  virtual ~DifferentiableModel() = default;

  [[nodiscard]] virtual Index points() const = 0;
  /// Those that are trained, in one row.
  [[nodiscard]] virtual Vector initial_weights() const = 0;
  /// One row for each of these points.
  [[nodiscard]] virtual Matrix outputs(const Vector& weights,
                                       std::span<const Index> rows) const = 0;
  /// The Jacobian times a direction of the weights: how those outputs change along it.
  [[nodiscard]] virtual Matrix push(const Vector& weights, std::span<const Index> rows,
                                    const Vector& direction) const = 0;
  /// The transposed Jacobian times `slopes`, which is shaped like those outputs.
  [[nodiscard]] virtual Vector pull(const Vector& weights, std::span<const Index> rows,
                                    MatrixView slopes) const = 0;

  /// The next six have defaults. This one is `outputs` and `pull` in one pass: `to_slopes` takes
  /// the outputs of the rows from a position on, and overwrites them with their slopes.
  virtual void gradient(const Vector& weights, std::span<const Index> rows,
                        const std::function<void(Index, View<double>)>& to_slopes,
                        Vector& result) const;
  /// The Jacobian at the initial weights, in parts that each belong to some of them. Without any,
  /// the kernel is known by `pull` and `push` alone, which is far slower.
  [[nodiscard]] virtual std::vector<LazyFactor> factors(std::span<const Index> /*rows*/) const {
    return {};
  }
  /// About the bytes that `factors` takes for each point.
  [[nodiscard]] virtual double factor_bytes() const { return 0; }
  /// That of its own arithmetic.
  [[nodiscard]] virtual Precision precision() const { return Precision::float64; }
  [[nodiscard]] virtual Precision factor_precision() const { return precision(); }
  /// As in `TangentSystem`. It sets the default rate.
  [[nodiscard]] virtual double fitted_top(MatrixView /*y*/, const Execution& /*execution*/) const {
    return 0;
  }

  /// Its tangent kernel at the initial weights, with so many training points. The model keeps the
  /// matrices that are computed, so later systems with as many have them at once. The system keeps
  /// a reference to the model, and both serve one thread at a time.
  [[nodiscard]] std::unique_ptr<TangentSystem> system(Index training_points,
                                                      double ridge = 0) const;

  /// Takes the steps of a run. The default goes through the functions above; the library's own
  /// networks have faster ways.
  [[nodiscard]] virtual std::unique_ptr<Trainee> trainee(MatrixView y, const TrainOptions& options,
                                                         const Execution& execution) const;

 protected:
  /// `pull` for a model that has its own `gradient`.
  [[nodiscard]] Vector pull_by_gradient(const Vector& weights, std::span<const Index> rows,
                                        MatrixView slopes) const;

 private:
  mutable std::shared_ptr<ModelKernel> kernel_;
};

/// A network on the rows of `x`, and then those of `test_x`. It keeps references to all three. Its
/// weights are each layer's W and then its b, as far as they are trained.
[[nodiscard]] std::unique_ptr<DifferentiableModel> network_model(const Network& network,
                                                                 MatrixView x, Index outputs,
                                                                 MatrixView test_x = {});

/// Trains on the first points, one for each row of y. The others take the place of
/// `options.test_x`. Of your own model, the result's `weights` is one layer with one row, and there
/// are no monitors.
[[nodiscard]] Training train(const DifferentiableModel& model, MatrixView y,
                             const TrainOptions& options = {}, const Execution& execution = {});

/// Both answers for that training. The kernel is the model's own, and there are no repeats.
[[nodiscard]] Forecast forecast(const DifferentiableModel& model, MatrixView y,
                                const ForecastOptions& options = {},
                                const Execution& execution = {});

/// The real answer alone. It forecasts that training by following it in leaps, within
/// `options.effort`. The kernel and the repeats of `options` are not used. A cancelled run returns
/// what it has.
[[nodiscard]] RealForecast follow(const DifferentiableModel& model, MatrixView y,
                                  const ForecastOptions& options = {},
                                  const Execution& execution = {});

}  // namespace tangentia
