#pragma once

#include "backend/simd/two_layer.hpp"
#include "model/model.hpp"

// What the two engines for one hidden layer share.

namespace tangentia {

template <class T>
simd::Units<T> units_of(const Model<T>& model) {
  return {model.arrays[0].weights.view(), model.arrays[0].bias.row(0),
          model.arrays[1].weights.row(0)};
}

/// Fills in the gradient of the units from `first` on, one for each column of `moments`.
template <class T>
void gradient_from_moments(const Model<T>& model, Index first, View<const T> moments,
                           Arrays<T>& gradient) {
  simd::find_gradient(simd::UnitGradient<T>{
      .units = units_of(model).part(first, moments.cols()),
      .moments = moments,
      .weights = gradient[0].weights.view().block(0, first, moments.rows() - 1, moments.cols()),
      .bias = &gradient[0].bias(0, first),
      .readout = &gradient[1].weights(0, first)});
}

}  // namespace tangentia
