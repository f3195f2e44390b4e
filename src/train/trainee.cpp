#include "train/trainee.hpp"

#include "core/require.hpp"
#include "tangentia/differentiable.hpp"
#include "train/descent.hpp"
#include "train/model_kernel.hpp"

namespace tangentia {
namespace {

// Steps through a model's own functions, in float64.
class ModelTrainee final : public Trainee {
 public:
  ModelTrainee(const DifferentiableModel& model, MatrixView y, const Plan& plan,
               const TrainOptions& options, int threads)
      : Trainee(plan, y.rows(), 0),
        model_(model),
        training_(rows_between(0, y.rows())),
        test_(model.points() > y.rows() ? rows_between(y.rows(), model.points()) : training_),
        initial_(model.initial_weights()),
        weights_(initial_),
        descent_(initial_, options, plan.rate, threads),
        whole_(options.loss, Matrix(y), Matrix(y.rows(), y.cols())) {}

  const Objective& differentiate() override {
    const std::span<const Index> rows = is_full_batch() ? training_ : next_batch();
    Objective& batch = is_full_batch() ? whole_ : batch_.emplace(whole_.select(rows));
    model_.gradient(
        weights_, rows,
        [&](Index first, View<double> values) {
          require(
              values.cols() == batch.residuals().cols() && first + values.rows() <= batch.size(),
              "the model has ", values.cols(), " outputs, but the target has ",
              batch.residuals().cols());
          batch.differentiate(first, values);
        },
        gradient_);
    require(gradient_.size() == weights_.size(), "the model's gradient has the wrong length");
    return batch;
  }

  void retune(const Stride& stride) override { descent_.rule().retune(stride); }
  void descend(double share) override { descent_.step(gradient_, share, weights_); }

  const Objective& whole() override {
    if (!is_full_batch()) whole_.differentiate(0, outputs(training_).view());
    return whole_;
  }

  [[nodiscard]] Matrix test_outputs() const override { return outputs(test_); }
  [[nodiscard]] Weights weights() const override {
    return {{transposed(Matrix::column(weights_))}};
  }

  [[nodiscard]] double distance(const Weights& /*current*/) const override {
    Vector moved = weights_;
    add_scaled(moved, -1, initial_);
    return norm(initial_) > 0 ? norm(moved) / norm(initial_) : 0;
  }

 private:
  [[nodiscard]] Matrix outputs(std::span<const Index> rows) const {
    Matrix found = model_.outputs(weights_, rows);
    require(found.rows() == std::ssize(rows) && found.cols() == whole_.residuals().cols(),
            "the model's outputs must have the shape of the target");
    return found;
  }

  const DifferentiableModel& model_;
  std::vector<Index> training_;
  std::vector<Index> test_;
  Vector initial_;
  Vector weights_;
  Vector gradient_;
  FlatDescent descent_;
  Objective whole_;
  std::optional<Objective> batch_;
};

}  // namespace

Trainee::Trainee(const Plan& plan, Index points, std::uint64_t seed)
    : plan_(plan), random_(seed, Stream::batches), order_(rows_between(0, points)), next_(points) {}

std::span<const Index> Trainee::next_batch() {
  if (next_ == std::ssize(order_)) {
    random_.shuffle(order_);
    next_ = 0;
  }
  const Index size = std::min(plan_.batch_size, std::ssize(order_) - next_);
  return std::span(order_).subspan(std::exchange(next_, next_ + size), size);
}

void DifferentiableModel::gradient(const Vector& weights, std::span<const Index> rows,
                                   const std::function<void(Index, View<double>)>& to_slopes,
                                   Vector& result) const {
  Matrix values = outputs(weights, rows);
  require(values.rows() == std::ssize(rows), "the model must have a row of outputs for each point");
  to_slopes(0, values.view());
  result = pull(weights, rows, values);
}

Vector DifferentiableModel::pull_by_gradient(const Vector& weights, std::span<const Index> rows,
                                             MatrixView slopes) const {
  Vector result;
  gradient(
      weights, rows,
      [&](Index first, View<double> values) {
        convert(slopes.slice(first, values.rows()), values);
      },
      result);
  return result;
}

std::unique_ptr<Trainee> DifferentiableModel::trainee(MatrixView y, const TrainOptions& options,
                                                      const Execution& execution) const {
  require(!options.monitors.any() && !options.engine &&
              options.precision.value_or(precision()) == precision(),
          "monitors, engines and a choice of precision are for the library's own networks");
  Plan plan = plan_steps(y, options, [&] {
    const double top = initial_top(*this, y.rows(), execution);
    // Without the diagonal, the top eigenvalue bounds it.
    const Vector lengths = system(y.rows())->diagonal(Points::training, execution.threads);
    return Curvature{
        top, lengths.empty() ? top * static_cast<double>(y.rows()) : std::ranges::max(lengths),
        fitted_top(y, execution)};
  });
  plan.precision = precision();
  return std::make_unique<ModelTrainee>(*this, y, plan, options, execution.threads);
}

}  // namespace tangentia
