#include <ranges>

#include "core/require.hpp"
#include "model/encoding.hpp"
#include "model/jacobian.hpp"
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
    const Model<double> model(network_, filled(initial_, weights));
    Jacobian jacobian(model, points_at(rows), 0);
    require(direction.size() == weights.size(),
            "the direction must have the length of the weights");
    auto next = direction.begin();
    visit_direction(jacobian,
                    [&](double& entry, double multiplier) { entry = multiplier * *next++; });
    Matrix changes(std::ssize(rows), layers_.back().outputs);
    jacobian.push(changes.view());
    return changes;
  }

  [[nodiscard]] Vector pull(const Vector& weights, std::span<const Index> rows,
                            MatrixView slopes) const override {
    require(slopes.rows() == std::ssize(rows) && slopes.cols() == layers_.back().outputs,
            "the slopes must have the shape of the outputs");
    const Model<double> model(network_, filled(initial_, weights));
    Jacobian jacobian(model, points_at(rows), 0);
    jacobian.pull(slopes);
    Vector gradient;
    visit_direction(
        jacobian, [&](double entry, double multiplier) { gradient.push_back(multiplier * entry); });
    return gradient;
  }

  [[nodiscard]] std::unique_ptr<Trainee> trainee(MatrixView y, const TrainOptions& options,
                                                 const Execution& execution) const override {
    require(y.rows() == x_.rows() && y.cols() == layers_.back().outputs, "the target is ", y.rows(),
            " x ", y.cols(), ", not ", x_.rows(), " x ", layers_.back().outputs);
    return network_trainee(network_, initial_, x_, test_x_, y, options, execution);
  }

 private:
  // In the order of the flattened weights.
  void visit_direction(Jacobian& jacobian, const auto& visit) const {
    for (auto&& [layer, own] : std::views::zip(layers_, jacobian.direction())) {
      for (Index unit = 0; unit < layer.outputs; ++unit) {
        for (Index k = 0; k < own.weights.rows(); ++k)
          visit(own.weights(k, unit), layer.weights.multiplier);
      }
      for (Index unit = 0; unit < layer.outputs && layer.bias.trained; ++unit)
        visit(own.bias(0, unit), layer.bias.multiplier);
    }
  }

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
