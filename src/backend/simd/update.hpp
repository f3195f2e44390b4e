#pragma once

#include "backend/simd/layout.hpp"
#include "tangentia/matrix.hpp"

namespace tangentia::simd {

/// One step of an optimiser on `size` parameters, a multiple of the padding.
///
/// The distance moved is kept apart from the initial value. A wide network takes steps that are
/// tiny beside its weights, and adding them one by one in float32 would round them away.
template <class T>
struct Update {
  Index size;
  const T* gradient;  ///< With respect to `current`.
  const T* initial;
  T* moved;
  T* current;             ///< = initial + multiplier · moved.
  T* velocity = nullptr;  ///< With momentum or Adam.
  T* power = nullptr;     ///< With Adam: the running mean of the squared gradient.
  T multiplier;
  T rate;
  T velocity_decay = 0;
  T direct = 0;      ///< The share of the gradient that joins the velocity in a step.
  T power_loss = 0;  ///< One minus the decay rate of `power`.
  T epsilon = 0;
  T decay = 0;   ///< The share of each parameter that joins its gradient.
  T shrink = 0;  ///< The share of each parameter that the step removes.
};

void update(const Update<float>& job);
void update(const Update<double>& job);

}  // namespace tangentia::simd
