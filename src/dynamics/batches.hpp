#pragma once

#include <algorithm>

#include "tangentia/learning.hpp"

namespace tangentia {

/// How an epoch is cut into batches. Its last batch may be smaller.
class Batches {
 public:
  /// For the target `y`. A `size` of 0 is the full batch.
  Batches(MatrixView y, Index size, Loss loss)
      : points_(y.rows()),
        outputs_(y.cols()),
        size_(size > 0 ? std::min(size, points_) : points_),
        loss_(loss) {}

  [[nodiscard]] Index points() const { return points_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool is_full() const { return size_ == points_; }
  /// In an epoch.
  [[nodiscard]] Index count() const { return (points_ + size_ - 1) / size_; }
  [[nodiscard]] Index last_size() const { return points_ - (count() - 1) * size_; }

  /// A step on so many points follows their mean gradient times this.
  [[nodiscard]] double weight(Index size) const {
    return loss_weight(loss_, size, outputs_) * static_cast<double>(size);
  }
  [[nodiscard]] double mean_weight() const;
  /// 1 / size, or more if a small last batch weighs as much as the others. 0 for the full batch.
  [[nodiscard]] double inverse_size() const;

 private:
  Index points_;
  Index outputs_;
  Index size_;
  Loss loss_;
};

/// Of the initial tangent kernel.
struct Curvature {
  double top;      ///< The top eigenvalue of G / n.
  double longest;  ///< The largest K(x,x), or more.
  double fitted_top = 0;
};

/// The default learning rate of gradient descent.
double default_rate(const Curvature& curvature, const Batches& batches, double momentum,
                    double weight_decay);

}  // namespace tangentia
