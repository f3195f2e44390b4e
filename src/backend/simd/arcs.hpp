#pragma once

#include <cstdint>

#include "backend/simd/two_layer.hpp"

// The loops of a two-layer network whose units are each on along one arc of sorted points, in one
// or two dimensions.

namespace tangentia::simd {

/// A unit is on at the points before `end`, less those before `begin`; and, if its arc wraps
/// around, at all points once more.
struct Span {
  std::int32_t begin = 0;
  std::int32_t end = 0;
};

/// Coefficients of 1, x₁ and x₂, padded to the width of a vector.
template <class T>
struct alignas(4 * sizeof(T)) Affine {
  T terms[4];
};

/// Rows of the table that has one column for each unit. Four points witness that an arc is
/// unchanged: the unit is off before its start, on at both of its ends, and off after it.
enum ArcRow {
  kWitnessX = 0,  ///< Four rows.
  kWitnessY = 4,  ///< Four rows.
  kWhole = 8,     ///< 1 for a unit that is on everywhere, -1 if nowhere, and else 0.
  kWraps,         ///< 1 or 0.
  kArcRows,
};

template <class T>
struct Arcs {
  View<const T> table;
  const Span* spans;
};

/// Lists the units whose arcs may have changed.
template <class T>
struct ArcCheck {
  Units<T> units;
  View<const T> table;
  T centre;  ///< All points lie within `radius` of (centre, 0).
  T radius;
  std::int32_t* suspects;  ///< Room for every unit, and for the padding.
  Index* count;
};

void check_arcs(const ArcCheck<float>& job);
void check_arcs(const ArcCheck<double>& job);

/// The network is affine between the ends of arcs. Adds to `jumps` how its coefficients change at
/// each point, starting from zero.
template <class T>
struct ArcJumps {
  Units<T> units;
  Arcs<T> arcs;
  Affine<T>* jumps;
};

void add_jumps(const ArcJumps<float>& job);
void add_jumps(const ArcJumps<double>& job);

/// The moments of `UnitMoments`, as differences of running sums over the points.
template <class T>
struct ArcMoments {
  Arcs<T> arcs;
  const Affine<T>* sums;  ///< sums[i] covers the points before i.
  Affine<T> total;
  View<T> moments;
};

void find_arc_moments(const ArcMoments<float>& job);
void find_arc_moments(const ArcMoments<double>& job);

}  // namespace tangentia::simd
