#include "model/passes.hpp"
#include "train/descent.hpp"
#include "train/engine.hpp"
#include "train/monitors.hpp"
#include "train/trainee.hpp"

namespace tangentia {
namespace {

// Below this many multiplications in a pass, sharing a step between threads costs what it gains.
constexpr double kSharedWork = 3e5;

template <class T>
class TypedTrainee final : public Trainee {
 public:
  TypedTrainee(const Network& network, const Weights& initial, MatrixView x, MatrixView test_x,
               MatrixView y, const Plan& plan, const TrainOptions& options, int threads)
      : Trainee(plan, x.rows(), network.seed),
        initial_(initial),
        threads_(threads),
        model_(network, initial),
        gradient_(zero_arrays<T>(model_.layers)),
        x_(x),
        engine_(make_engine()),
        descent_(model_, options, plan.rate, step_threads(), engine_->units_per_task()),
        whole_(options.loss, Matrix(y), baseline(network.start, y)),
        test_x_(test_x.rows() > 0 ? test_x : x),
        monitor_(network, initial, x, options.monitors, threads) {
    if (network.start == Start::zero && (options.test_y.rows() > 0 || !options.snapshots.empty()))
      test_baseline_ = TypedTrainee::test_outputs();
    if (!is_full_batch()) batch_x_ = {plan.batch_size, x.cols()};
  }

  const Objective& differentiate() override {
    if (is_full_batch()) {
      engine_->differentiate(x_.view(), whole_, gradient_);
      return whole_;
    }
    const std::span<const Index> rows = next_batch();
    for (Index i = 0; i < std::ssize(rows); ++i) {
      std::ranges::copy(x_.view().row(rows[i]), batch_x_.row(i));
    }
    Objective& batch = batch_.emplace(whole_.select(rows));
    engine_->differentiate(batch_x_.view().slice(0, batch.size()), batch, gradient_);
    return batch;
  }

  void retune(const Stride& stride) override { descent_.rule().retune(stride); }
  void descend(double share) override { descent_.step(gradient_, share); }

  [[nodiscard]] Matrix test_outputs() const override {
    Matrix outputs = outputs_of<T>(model_, Padded<T>(test_x_).view(), {threads_});
    if (test_baseline_.size() > 0) add_scaled(outputs.values(), -1, test_baseline_.values());
    return outputs;
  }

  void monitor(const Weights& weights, Reading& reading) const override {
    monitor_.read(weights, reading);
  }
  [[nodiscard]] double distance(const Weights& weights) const override {
    return distance_moved(initial_, weights);
  }

  const Objective& whole() override {
    if (!is_full_batch()) {
      whole_.differentiate(0, outputs_of<T>(model_, x_.view(), {threads_}).view());
    }
    return whole_;
  }

  [[nodiscard]] Weights weights() const override {
    Weights weights = initial_;
    add_arrays(weights, descent_.moved());
    return weights;
  }

 private:
  [[nodiscard]] int step_threads() const {
    const double work = static_cast<double>(plan().batch_size) * parameter_count(model_.layers);
    return plan().engine == Engine::arcs || work < kSharedWork ? 1 : threads_;
  }

  [[nodiscard]] std::unique_ptr<GradientEngine<T>> make_engine() const {
    if (plan().engine == Engine::arcs) return arc_engine<T>(model_, x_.view());
    return (plan().engine == Engine::fused ? fused_engine<T> : dense_engine<T>)(model_,
                                                                                plan().batch_size,
                                                                                step_threads());
  }

  // A full batch takes the initial output from its own engine, which may be far faster than a
  // plain pass and whose rounding then cancels.
  Matrix baseline(Start start, MatrixView y) {
    Matrix zeros(y.rows(), y.cols());
    if (start == Start::random) return zeros;
    if (!is_full_batch()) return outputs_of<T>(model_, x_.view(), {threads_});
    Objective objective(Loss::half_sse, zeros, zeros);
    engine_->differentiate(x_.view(), objective, gradient_);
    Matrix outputs = objective.residuals();
    scale(outputs.values(), -1);
    return outputs;
  }

  const Weights& initial_;
  int threads_;
  Model<T> model_;
  Arrays<T> gradient_;
  Padded<T> x_;
  std::unique_ptr<GradientEngine<T>> engine_;
  Descent<T> descent_;
  Objective whole_;

  MatrixView test_x_;
  Matrix test_baseline_;
  Monitor monitor_;
  Padded<T> batch_x_;
  std::optional<Objective> batch_;
};

}  // namespace

std::unique_ptr<Trainee> network_trainee(const Network& network, const Weights& initial,
                                         MatrixView x, MatrixView test_x, MatrixView y,
                                         const TrainOptions& options, const Execution& execution) {
  const Plan plan = plan_network(network, initial, x, y, options, execution);
  if (plan.precision == Precision::float32)
    return std::make_unique<TypedTrainee<float>>(network, initial, x, test_x, y, plan, options,
                                                 execution.threads);
  return std::make_unique<TypedTrainee<double>>(network, initial, x, test_x, y, plan, options,
                                                execution.threads);
}

}  // namespace tangentia
