#pragma once

#include <functional>
#include <span>
#include <vector>

#include "tangentia/matrix.hpp"
#include "tangentia/wide.hpp"

// Spherical harmonics on the unit sphere in R^D, under the uniform probability measure. Points may
// have any length but zero; their directions count.

namespace tangentia {

inline constexpr Index kMaxFrequency = 1'000'000;
inline constexpr Index kMaxDimension = 1'000'000'000;

/// The Gegenbauer polynomial of degree k with P(1) = 1, for t in [-1, 1]. P(x · axis) is the zonal
/// harmonic: cos kθ on the circle, and Legendre's polynomial for D = 3.
[[nodiscard]] double zonal(Index dimension, Index degree, double t);

/// N_k, the number of independent harmonics, for each k up to `max_frequency`.
[[nodiscard]] std::vector<Wide> multiplicities(Index dimension, Index max_frequency);

/// Real harmonics with mean square 1, orthogonal under the measure: a row for each point, and N_k
/// columns for each frequency in turn, at most 2^20 in all.
///
/// The circle has 1, then √2 cos kθ and √2 sin kθ. S² has, for each k, the order 0 and then the
/// cosine and sine of each order to k, about the first axis, without the Condon-Shortley sign.
/// Higher dimensions have a fixed but arbitrary basis, and N_k may not exceed 2000.
[[nodiscard]] Matrix harmonics(MatrixView x, Index max_frequency);

/// How the mean square of a function, summed over its outputs, is spread over the frequencies.
struct FrequencySplit {
  Vector shares;    ///< Of `energy`, from frequency 0 up to the last that could be resolved.
  Vector errors;    ///< Of each share: a standard error if it is sampled, and else an estimate.
  double rest = 0;  ///< The share of the higher frequencies.
  double energy = 0;
  Index outputs = 1;
  bool sampled = false;
  bool uniform = true;  ///< False if the samples are far from it; the shares are then rough.
};

/// Takes unit vectors as rows, and returns a row of outputs for each.
using SphereFunction = std::function<Matrix(MatrixView)>;

/// By Fourier transforms on the circle and S², refined until they agree: to rounding for a smooth
/// function. In higher dimensions by transforms along random great circles, which resolve up to
/// frequency 64 and find exact zeros above a polynomial's degree.
[[nodiscard]] FrequencySplit split_function(const SphereFunction& function, Index dimension);

/// From values at points: by least squares for the lowest frequencies, and for what that leaves by
/// the addition theorem, on at most 4096 of the points. Shares within three errors of 0 become 0.
[[nodiscard]] FrequencySplit split_samples(MatrixView x, MatrixView y);

/// For each frequency, an N_k × n matrix that takes values at the points to the least-squares
/// coefficients of its harmonics. Throws if the points cannot tell the frequencies apart.
[[nodiscard]] std::vector<Matrix> frequency_meters(MatrixView x,
                                                   std::span<const Index> frequencies);

/// Whether the rows have two or more columns and the same positive length, to this share of it.
[[nodiscard]] bool lies_on_sphere(MatrixView x, double tolerance = 1e-3);

}  // namespace tangentia
