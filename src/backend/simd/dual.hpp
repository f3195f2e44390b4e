#pragma once

#include <span>

#include "tangentia/activation.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia::simd {

/// An activation in the form from which its Gaussian means follow.
struct Dual {
  enum class Form { relu, erfs, gelu, sine };
  /// One of the terms of level + Σ weight · erf(z √(sharpness / 2)). The form `gelu` is z times
  /// such a sum, whose level and whose weights together are each ½.
  struct Erf {
    double weight;
    double sharpness;
  };
  static constexpr std::size_t kMostErfs = 16;

  Activation activation = Activation::relu;
  Form form = Form::relu;
  double leak = 0;
  double level = 0;
  std::span<const Erf> erfs{};
};

/// A leaky ReLU's correlation is this share of relu's, and the rest of the identity's.
template <class T>
constexpr T kinked_share(T leak) {
  return (1 - leak) * (1 - leak) / (1 + leak * leak);
}

}  // namespace tangentia::simd
