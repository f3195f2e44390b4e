#pragma once

#include "tangentia/harmonics.hpp"

namespace tangentia {

/// The mean square at each frequency, before it is turned into shares.
struct Energies {
  Vector values;
  Vector errors;
  double total = 0;
  Index outputs = 1;
};

/// Clears the values that their errors cannot tell from zero, and keeps the sum within the total.
/// If `complete`, there is known to be nothing at higher frequencies.
FrequencySplit to_shares(Energies energies, bool sampled, bool complete);

}  // namespace tangentia
