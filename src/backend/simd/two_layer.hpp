#pragma once

#include <cstdint>

#include "backend/simd/layout.hpp"
#include "tangentia/matrix.hpp"

// The loops of a network with one hidden layer and one output. Of the activations they keep one bit
// each. The backward loop looks up a sum over up to four points at once by those bits, with one
// shuffle in place of four multiplications.

namespace tangentia::simd {

/// Bit p says whether a unit is on at point p of a word of points.
template <class T>
using Signs = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
/// Groups of one to four points all divide it.
inline constexpr int kWordPoints = 24;
constexpr Index words_for(Index points) { return (points + kWordPoints - 1) / kWordPoints; }
/// The length of a word's part of a table, at most.
inline constexpr Index kWordTable = 96;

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

/// The sum of the units at each point.
template <class T>
struct UnitSum {
  Units<T> units;
  View<const T> points;  ///< points × inputs.
  T* outputs;            ///< With room for whole words.
  View<Signs<T>> signs;  ///< words × units, padded.
};

void sum_units(const UnitSum<float>& job);
void sum_units(const UnitSum<double>& job);

/// Tabulates the sums of slope · (x, 1) over all subsets of each few points.
template <class T>
struct SubsetSums {
  View<const T> points;
  const T* slopes;
  View<T> tables;  ///< (inputs + 1) × (words · kWordTable).
};

void tabulate(const SubsetSums<float>& job);
void tabulate(const SubsetSums<double>& job);

/// For each unit, the sum of slope · (x, 1) over the points at which it is on.
template <class T>
struct UnitMoments {
  View<const Signs<T>> signs;
  View<const T> tables;
  View<T> moments;  ///< (inputs + 1) × units, padded.
  bool add;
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
