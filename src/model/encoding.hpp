#pragma once

#include "tangentia/network.hpp"

namespace tangentia {

inline bool has_encoding(const Network& network) {
  return network.encoding.kind != Encoding::Kind::none;
}

/// The matrix B of an encoding.
Matrix frequencies_of(const Network& network, Index inputs);

/// The same network, for inputs that are already encoded.
inline Network without_encoding(Network network) {
  network.encoding = {};
  return network;
}

}  // namespace tangentia
