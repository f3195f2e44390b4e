#pragma once

#include "backend/simd/layout.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia::simd {

/// Three matrices of one shape, with padded rows.
template <class T>
struct Entrywise {
  View<T> out;
  View<const T> first;
  View<const T> second;
};

/// out = first + second.
void add(const Entrywise<float>& job);
void add(const Entrywise<double>& job);

/// out = first ∘ second.
void times(const Entrywise<float>& job);
void times(const Entrywise<double>& job);

/// out += first ∘ second.
void add_product(const Entrywise<float>& job);
void add_product(const Entrywise<double>& job);

/// out = first where second is positive, and 0 elsewhere.
void gate(const Entrywise<float>& job);
void gate(const Entrywise<double>& job);

template <class T>
struct Transposition {
  View<T> out;
  View<const T> in;
};

void transpose(const Transposition<float>& job);
void transpose(const Transposition<double>& job);

}  // namespace tangentia::simd
