#include "train/trainee.hpp"

#include <ranges>

#include "core/require.hpp"
#include "linalg/lanczos.hpp"
#include "tangentia/differentiable.hpp"
#include "train/descent.hpp"

namespace tangentia {
namespace {

std::vector<Index> rows_between(Index first, Index end) {
  return std::ranges::to<std::vector>(std::views::iota(first, end));
}

// J Jᵀ at the initial weights.
class ModelGram final : public SymmetricOperator {
 public:
  ModelGram(const DifferentiableModel& model, std::vector<Index> rows, Index outputs)
      : model_(model),
        weights_(model.initial_weights()),
        rows_(std::move(rows)),
        outputs_(outputs) {}
  [[nodiscard]] Index size() const override { return std::ssize(rows_) * outputs_; }
  void apply(MatrixView vectors, View<double> products) const override {
    for (Index i = 0; i < vectors.rows(); ++i) {
      const Vector direction =
          model_.pull(weights_, rows_, {&vectors(i, 0), std::ssize(rows_), outputs_});
      std::ranges::copy(model_.push(weights_, rows_, direction).values(), products.row(i).begin());
    }
  }

 private:
  const DifferentiableModel& model_;
  Vector weights_;
  std::vector<Index> rows_;
  Index outputs_;
};

// Steps through a model's own functions, in float64.
class ModelTrainee final : public Trainee {
 public:
  ModelTrainee(const DifferentiableModel& model, MatrixView y, const Plan& plan,
               const TrainOptions& options)
      : Trainee(plan, y.rows(), 0),
        model_(model),
        training_(rows_between(0, y.rows())),
        test_(model.points() > y.rows() ? rows_between(y.rows(), model.points()) : training_),
        initial_(model.initial_weights()),
        weights_(initial_),
        descent_(initial_, options, plan.rate),
        whole_(options.loss, Matrix(y), Matrix(y.rows(), y.cols())) {}

  const Objective& differentiate() override {
    const std::span<const Index> rows = is_full_batch() ? training_ : next_batch();
    Objective& batch = is_full_batch() ? whole_ : batch_.emplace(whole_.select(rows));
    gradient_ = model_.pull(weights_, rows, slopes(batch, rows));
    require(gradient_.size() == weights_.size(), "the model's gradient has the wrong length");
    return batch;
  }

  void retune(const Stride& stride) override { descent_.rule().retune(stride); }
  void descend(double share) override { descent_.step(gradient_, share, weights_); }

  const Objective& whole() override {
    if (!is_full_batch()) slopes(whole_, training_);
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

  Matrix slopes(Objective& objective, std::span<const Index> rows) const {
    Matrix values = outputs(rows);
    objective.differentiate(0, values.view());
    return values;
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

std::unique_ptr<Trainee> DifferentiableModel::trainee(MatrixView y, const TrainOptions& options,
                                                      const Execution& execution) const {
  require(!options.monitors.any() && !options.engine && options.precision != Precision::float32,
          "monitors, engines and float32 are for the library's own networks");
  const Plan plan = plan_steps(y, options, [&] {
    const double top =
        top_eigenvalue(ModelGram(*this, rows_between(0, y.rows()), y.cols()), execution);
    // Without the diagonal, the top eigenvalue bounds it.
    return Curvature{top / static_cast<double>(y.rows()), top};
  });
  return std::make_unique<ModelTrainee>(*this, y, plan, options);
}

}  // namespace tangentia
