#include "dynamics/objective.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"

namespace tangentia {

Objective::Objective(Loss loss, Matrix y, Matrix baseline)
    : loss_(loss),
      y_(std::move(y)),
      baseline_(std::move(baseline)),
      residuals_(y_.rows(), y_.cols()),
      entropies_(loss == Loss::cross_entropy ? y_.rows() : 0) {}

Objective Objective::select(std::span<const Index> rows) const {
  return {loss_, select_rows(y_, rows), select_rows(baseline_, rows)};
}

template <class T>
void Objective::apply_softmax(Index point, std::span<const T> outputs) {
  const std::span<double> values = residuals_.row(point);
  for (Index c = 0; c < y_.cols(); ++c) values[c] = outputs[c] - baseline_(point, c);
  const double largest = std::ranges::max(values);
  double total = 0;
  double entropy = 0;
  for (Index c = 0; c < y_.cols(); ++c) {
    entropy += y_(point, c) * (largest - values[c]);
    total += values[c] = std::exp(values[c] - largest);
  }
  entropies_[point] = entropy + std::log(total);
  for (Index c = 0; c < y_.cols(); ++c) values[c] = y_(point, c) - values[c] / total;
}

template <class T>
void Objective::differentiate(Index first, View<T> outputs) {
  const double weight = loss_weight(loss_, y_.rows(), y_.cols());
  if (loss_ == Loss::cross_entropy) {
    for (Index i = 0; i < outputs.rows(); ++i) {
      apply_softmax<T>(first + i, outputs.row(i));
      for (Index c = 0; c < y_.cols(); ++c) {
        outputs(i, c) = static_cast<T>(-weight * residuals_(first + i, c));
      }
    }
    return;
  }
  // Without gaps between its rows, a matrix is one long row, which vectorises.
  const bool flat = outputs.stride() == outputs.cols();
  const Index length = outputs.cols() * (flat ? outputs.rows() : 1);
  for (Index i = 0; i < (flat ? 1 : outputs.rows()); ++i) {
    T* values = &outputs(i, 0);
    const double* y = &y_(first + i, 0);
    const double* baseline = &baseline_(first + i, 0);
    double* residuals = &residuals_(first + i, 0);
    for (Index c = 0; c < length; ++c) {
      residuals[c] = y[c] - (values[c] - baseline[c]);
      values[c] = static_cast<T>(-weight * residuals[c]);
    }
  }
}

template void Objective::differentiate(Index, View<float>);
template void Objective::differentiate(Index, View<double>);

double Objective::loss() const {
  const double total = loss_ == Loss::cross_entropy
                           ? std::reduce(entropies_.begin(), entropies_.end())
                           : square(norm(residuals_)) / 2;
  return loss_weight(loss_, y_.rows(), y_.cols()) * total;
}

Fit Objective::fit() const {
  Fit fit{.residual = norm(residuals_) / norm(y_), .loss = loss()};
  if (holds_classes(y_)) fit.accuracy = accuracy(predictions(), y_);
  return fit;
}

Matrix Objective::predictions() const {
  Matrix predictions = y_;
  add_scaled(predictions.values(), -1, residuals_.values());
  return predictions;
}

Fit fit_of(Matrix outputs, MatrixView y, Loss loss) {
  Objective objective(loss, Matrix(y), Matrix(y.rows(), y.cols()));
  objective.differentiate(0, outputs.view());
  return objective.fit();
}

void require_probabilities(MatrixView y, MatrixView test_y) {
  require(y.cols() > 1,
          "the cross-entropy needs classes, but the target has one column; code it one-hot");
  for (const auto& [values, name] : {std::pair(y, "the target"), {test_y, "the test target"}}) {
    for (Index i = 0; i < values.rows(); ++i) {
      const auto row = values.row(i);
      require(
          std::ranges::min(row) >= 0 && std::abs(std::reduce(row.begin(), row.end()) - 1) < 1e-6,
          "the cross-entropy needs class probabilities, but row ", i + 1, " of ", name,
          " has a negative entry or does not sum to 1");
    }
  }
}

}  // namespace tangentia
