#pragma once

#include <functional>
#include <memory>
#include <variant>

#include "tangentia/matrix.hpp"

namespace tangentia {

/// Some columns of a Jacobian, such as those of one layer's weights. The row of a point and an
/// output is the sum of slope ⊗ input over the positions at which the layer is used.
template <class T>
struct Factor {
  View<const T> slopes;  ///< A row for each point, output and position, in that order.
  View<const T>
      inputs{};  ///< A row for each point and position. Without any, `slopes` are the columns.
  Index positions = 1;
  std::shared_ptr<const void> owner{};  ///< Keeps both views alive.
};

/// Factors can be large, so each is made when it is needed, and perhaps several times.
using LazyFactor = std::function<std::variant<Factor<float>, Factor<double>>()>;

}  // namespace tangentia
