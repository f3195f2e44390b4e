#include "train/trainee.hpp"

#include <numeric>

#include "base/random.hpp"
#include "model/passes.hpp"
#include "train/descent.hpp"
#include "train/engine.hpp"

namespace tangentia {
namespace {

// Below this many multiplications in a pass, sharing a step between threads costs what it gains.
constexpr double kSharedWork = 3e5;

template <class T>
class TypedTrainee final : public Trainee {
 public:
  TypedTrainee(const Network& network, MatrixView x, MatrixView y, const Plan& plan,
               const TrainOptions& options, int threads)
      : plan_(plan),
        threads_(threads),
        model_(network, plan.initial),
        gradient_(zero_arrays<T>(model_.layers)),
        x_(x),
        engine_(make_engine()),
        descent_(model_, options, plan.rate, step_threads(), engine_->units_per_task()),
        whole_(options.loss, Matrix(y), baseline(network.start, y)),
        random_(network.seed, Stream::batches),
        order_(x.rows()),
        next_(x.rows()) {
    std::ranges::iota(order_, 0);
    if (!is_full_batch()) batch_x_ = {plan.batch_size, x.cols()};
  }

  const Objective& differentiate() override {
    if (is_full_batch()) {
      engine_->differentiate(x_.view(), whole_, gradient_);
      return whole_;
    }
    if (next_ == x_.rows()) {
      random_.shuffle(order_);
      next_ = 0;
    }
    const auto rows =
        std::span(order_).subspan(next_, std::min(plan_.batch_size, x_.rows() - next_));
    next_ += std::ssize(rows);
    for (Index i = 0; i < std::ssize(rows); ++i) {
      std::ranges::copy(x_.view().row(rows[i]), batch_x_.row(i));
    }
    Objective& batch = batch_.emplace(whole_.select(rows));
    engine_->differentiate(batch_x_.view().slice(0, batch.size()), batch, gradient_);
    return batch;
  }

  void descend() override { descent_.step(gradient_); }

  [[nodiscard]] Matrix outputs(MatrixView x) const override {
    return outputs_of<T>(model_, Padded<T>(x).view(), {threads_});
  }

  const Objective& whole() override {
    if (!is_full_batch()) {
      whole_.differentiate(0, outputs_of<T>(model_, x_.view(), {threads_}).view());
    }
    return whole_;
  }

  [[nodiscard]] Weights weights() const override {
    Weights weights = plan_.initial;
    add_arrays(weights, descent_.moved());
    return weights;
  }

 private:
  [[nodiscard]] bool is_full_batch() const { return plan_.batch_size == x_.rows(); }

  [[nodiscard]] int step_threads() const {
    const double work = static_cast<double>(plan_.batch_size) * parameter_count(model_.layers);
    return plan_.engine == Engine::arcs || work < kSharedWork ? 1 : threads_;
  }

  [[nodiscard]] std::unique_ptr<GradientEngine<T>> make_engine() const {
    if (plan_.engine == Engine::arcs) return arc_engine<T>(model_, x_.view());
    return (plan_.engine == Engine::fused ? fused_engine<T> : dense_engine<T>)(model_,
                                                                               plan_.batch_size,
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

  const Plan& plan_;
  int threads_;
  Model<T> model_;
  Arrays<T> gradient_;
  Padded<T> x_;
  std::unique_ptr<GradientEngine<T>> engine_;
  Descent<T> descent_;
  Objective whole_;

  Random random_;
  std::vector<Index> order_;
  Index next_;
  Padded<T> batch_x_;
  std::optional<Objective> batch_;
};

}  // namespace

std::unique_ptr<Trainee> make_trainee(const Network& network, MatrixView x, MatrixView y,
                                      const Plan& plan, const TrainOptions& options, int threads) {
  if (plan.precision == Precision::float32) {
    return std::make_unique<TypedTrainee<float>>(network, x, y, plan, options, threads);
  }
  return std::make_unique<TypedTrainee<double>>(network, x, y, plan, options, threads);
}

}  // namespace tangentia
