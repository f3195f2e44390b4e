#pragma once

#include <span>

namespace tangentia::simd {

double dot(std::span<const double> a, std::span<const double> b);

/// target += factor · source.
void add_scaled(std::span<double> target, double factor, std::span<const double> source);

}  // namespace tangentia::simd
