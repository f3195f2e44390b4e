#pragma once

#include <cmath>

#include "tangentia/matrix.hpp"

namespace tangentia {

/// Steps through the Gegenbauer polynomials P_0(t), P_1(t), ..., normalised to P(1) = 1.
class Gegenbauer {
 public:
  Gegenbauer(Index dimension, double t)
      : shift_(static_cast<double>(dimension - 2)), size_(std::abs(t)), flip_(t < 0 ? -1 : 1) {}

  [[nodiscard]] double value() const { return sign_ * value_; }

  void advance() {
    const double back = degree_ > 0 ? degree_ / (degree_ + shift_) : 0;
    const double before = value_;
    // Near t = ±1 the plain recurrence loses k² ε; carrying the differences does not (Reinsch).
    if (size_ > 0.6) {
      difference_ = back * difference_ - (1 + back) * (1 - size_) * value_;
      value_ += difference_;
    } else {
      value_ = (1 + back) * size_ * value_ - back * previous_;
    }
    previous_ = before;
    sign_ *= flip_;
    ++degree_;
  }

 private:
  double shift_;
  double size_;
  double flip_;
  double degree_ = 0;
  double sign_ = 1;
  double value_ = 1;
  double previous_ = 0;
  double difference_ = 0;
};

}  // namespace tangentia
