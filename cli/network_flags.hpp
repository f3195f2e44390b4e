#pragma once

#include <string>

#include "options.hpp"

namespace tangentia::cli {

struct DescribedNetwork {
  Network network;
  std::string description;  ///< One line for the output.
};

/// Refuses flags that the chosen preset has no use for.
DescribedNetwork make_network(const NetworkFlags& flags);

/// The presets that stand for a PyTorch program bring its loss, and need the finite kernel.
void apply_preset_defaults(Options& options);

}  // namespace tangentia::cli
