#pragma once

#include "simd/layout.hpp"
#include "tangentia/matrix.hpp"

// The loops of a network with one hidden layer, few inputs and one output. They keep no
// activations: recomputing one takes less time than fetching it.

namespace tangentia::simd {

/// The backward loop holds 2 (inputs + 1) vectors in registers.
inline constexpr Index kMaxFusedInputs = 12;

/// Unit j adds readout[j] · relu(weights(·, j) · x + bias[j]) to the output. All are padded.
template <class T>
struct Units {
  View<const T> weights;  ///< inputs × units.
  const T* bias;
  const T* readout;

  [[nodiscard]] Index size() const { return weights.cols(); }
  [[nodiscard]] Units part(Index first, Index count) const {
    return {weights.block(0, first, weights.rows(), count), bias + first, readout + first};
  }
};

/// The sum of the units at kPanel<T> points.
template <class T>
struct UnitSum {
  Units<T> units;
  View<const T> points;  ///< inputs × kPanel<T>.
  T* outputs;
};

void sum_units(const UnitSum<float>& job);
void sum_units(const UnitSum<double>& job);

/// For each unit, the sum of slope · (x, 1) over the points at which it is on.
template <class T>
struct UnitMoments {
  Units<T> units;
  View<const T> points;  ///< points × inputs.
  const T* slopes;
  View<T> moments;  ///< (inputs + 1) × units, padded.
};

void find_moments(const UnitMoments<float>& job);
void find_moments(const UnitMoments<double>& job);

/// The gradient that follows from the moments.
template <class T>
struct UnitGradient {
  Units<T> units;
  View<const T> moments;
  View<T> weights;
  T* bias;
  T* readout;
};

void find_gradient(const UnitGradient<float>& job);
void find_gradient(const UnitGradient<double>& job);

}  // namespace tangentia::simd
