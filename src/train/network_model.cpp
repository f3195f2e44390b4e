#include <ranges>

#include "backend/cpu/dense.hpp"
#include "core/require.hpp"
#include "model/encoding.hpp"
#include "model/passes.hpp"
#include "tangentia/differentiable.hpp"
#include "tangentia/model.hpp"
#include "train/trainee.hpp"

namespace tangentia {
namespace {

class NetworkModel final : public DifferentiableModel {
 public:
  NetworkModel(const Network& network, MatrixView x, Index outputs, MatrixView test_x)
      : encoded_(has_encoding(network) ? std::optional(without_encoding(network)) : std::nullopt),
        network_(encoded_ ? *encoded_ : network),
        x_(encoded_ ? stored_x_ = encode(network, x) : x),
        test_x_(encoded_ && test_x.rows() > 0 ? stored_test_ = encode(network, test_x) : test_x),
        layers_(size_layers(network_, x_.cols(), outputs)),
        initial_(tangentia::initial_weights(network_, x_.cols(), outputs)) {
    require_trained_layer(layers_);
  }

  [[nodiscard]] Index points() const override { return x_.rows() + test_x_.rows(); }
  [[nodiscard]] Vector initial_weights() const override { return flattened(initial_); }

  [[nodiscard]] Matrix outputs(const Vector& weights, std::span<const Index> rows) const override {
    const Matrix x = points_at(rows);
    Matrix found = outputs_of<double>({network_, filled(initial_, weights)}, x, {});
    if (network_.start == Start::zero)
      add_scaled(found.values(), -1, outputs_of<double>({network_, initial_}, x, {}).values());
    return found;
  }

  [[nodiscard]] Matrix push(const Vector& weights, std::span<const Index> rows,
                            const Vector& direction) const override {
    const Weights current = filled(initial_, weights);
    const Weights changes = filled(initial_, direction);
    const Pass pass(network_, current, points_at(rows));
    Matrix carried;
    for (Index l = 0; l < std::ssize(layers_); ++l) {
      const SizedLayer& layer = layers_[l];
      Matrix change(pass.x.rows(), layer.outputs);
      const auto add = [&](MatrixView inputs, const Matrix& matrix) {
        add_scaled(change.values(), layer.weights.multiplier,
                   row_products(inputs, matrix).values());
      };
      if (layer.weights.trained) add(pass.inputs(l), changes[l].weights);
      if (l > 0) add(carried, current[l].weights);
      for (Index i = 0; i < change.rows() && layer.bias.trained; ++i)
        add_scaled(change.row(i), layer.bias.multiplier, changes[l].bias);
      if (l + 1 < std::ssize(layers_)) pass.passes.differentiate(l, change.view());
      if (layer.residual) add_scaled(change.values(), 1, carried.values());
      carried = std::move(change);
    }
    return carried;
  }

  [[nodiscard]] Vector pull(const Vector& weights, std::span<const Index> rows,
                            MatrixView slopes) const override {
    Weights gradient = filled(initial_, weights);
    Pass pass(network_, gradient, points_at(rows));
    require(slopes.rows() == pass.x.rows() && slopes.cols() == layers_.back().outputs,
            "the slopes must have the shape of the outputs");
    convert(slopes, pass.passes.slopes(pass.model.depth(), pass.all()));
    pass.passes.backward(pass.all());
    for (Index l = 0; l < std::ssize(layers_); ++l) {
      if (!layers_[l].trained()) continue;
      const Matrix units = transposed(pass.passes.slopes(l, pass.all()));
      gradient[l].weights = product(units, pass.inputs(l));
      scale(gradient[l].weights.values(), layers_[l].weights.multiplier);
      for (Index j = 0; j < units.rows(); ++j)
        gradient[l].bias[j] =
            layers_[l].bias.multiplier * std::ranges::fold_left(units.row(j), 0.0, std::plus{});
    }
    return flattened(gradient);
  }

  [[nodiscard]] std::unique_ptr<Trainee> trainee(MatrixView y, const TrainOptions& options,
                                                 const Execution& execution) const override {
    require(y.rows() == x_.rows() && y.cols() == layers_.back().outputs, "the target is ", y.rows(),
            " x ", y.cols(), ", not ", x_.rows(), " x ", layers_.back().outputs);
    return network_trainee(network_, initial_, x_, test_x_, y, options, execution);
  }

 private:
  // A forward pass that is kept.
  struct Pass {
    Pass(const Network& network, const Weights& weights, Matrix points)
        : x(std::move(points)), model(network, weights), passes(model, x.rows(), true) {
      passes.forward(x, all());
    }
    [[nodiscard]] Rows all() const { return {0, x.rows()}; }
    [[nodiscard]] MatrixView inputs(Index layer) const {
      return layer == 0 ? x.view() : passes.outputs(layer - 1, all());
    }

    Matrix x;
    Model<double> model;
    Passes<double> passes;
  };

  void visit_trained(auto& weights, const auto& visit) const {
    for (auto&& [layer, own] : std::views::zip(layers_, weights)) {
      if (layer.weights.trained) visit(own.weights.values());
      if (layer.bias.trained) visit(std::span(own.bias));
    }
  }

  [[nodiscard]] Vector flattened(const Weights& weights) const {
    Vector values;
    visit_trained(weights, [&](std::span<const double> part) { values.append_range(part); });
    return values;
  }

  [[nodiscard]] Weights filled(Weights weights, std::span<const double> values) const {
    visit_trained(weights, [&](std::span<double> part) {
      require(values.size() >= part.size(), "there are too few weights for this network");
      std::ranges::copy(values.first(part.size()), part.begin());
      values = values.subspan(part.size());
    });
    return weights;
  }

  [[nodiscard]] Matrix points_at(std::span<const Index> rows) const {
    Matrix x = Matrix::uninitialized(std::ssize(rows), x_.cols());
    for (const auto [i, row] : std::views::enumerate(rows)) {
      require_within(row, 0, points() - 1, "a chosen point");
      std::ranges::copy(row < x_.rows() ? x_.row(row) : test_x_.row(row - x_.rows()),
                        x.row(i).begin());
    }
    return x;
  }

  std::optional<Network> encoded_;  ///< The network behind its encoding, if it has one.
  const Network& network_;
  Matrix stored_x_;
  Matrix stored_test_;
  MatrixView x_;
  MatrixView test_x_;
  std::vector<SizedLayer> layers_;
  Weights initial_;
};

}  // namespace

std::unique_ptr<DifferentiableModel> network_model(const Network& network, MatrixView x,
                                                   Index outputs, MatrixView test_x) {
  require_data(x, "the input");
  check_test_set(test_x, {}, x.cols(), outputs);
  return std::make_unique<NetworkModel>(network, x, outputs, test_x);
}

Training train(const Network& network, MatrixView x, MatrixView y, const TrainOptions& options,
               const Execution& execution) {
  require_labels(y, x.rows());
  return train(*network_model(network, x, y.cols(), options.test_x), y, options, execution);
}

}  // namespace tangentia
