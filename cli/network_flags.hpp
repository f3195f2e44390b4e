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

}  // namespace tangentia::cli
