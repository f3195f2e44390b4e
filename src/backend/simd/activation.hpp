#pragma once

#include "tangentia/activation.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia::simd {

/// Replaces each z by φ(z), and writes φ'(z). Rows are padded.
template <class T>
struct Activating {
  Activation activation;
  T leak;
  View<T> values;
  View<T> derivatives;
};

void activate(const Activating<float>& job);
void activate(const Activating<double>& job);

}  // namespace tangentia::simd
