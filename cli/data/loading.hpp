#pragma once

#include "flags/options.hpp"

namespace tangentia::cli {

/// The scaled data that the flags describe.
struct Data : workflow::Origin {
  Matrix x;
  Matrix y;
  Matrix test_x;
  Matrix test_y;
  Matrix on_sphere;

  /// With views of the matrices.
  [[nodiscard]] workflow::Problem problem() const {
    return {*this, x, y, test_x, test_y, on_sphere};
  }
};

/// Without `needs_target`, y has no columns. It keeps a reference to the options.
Data load_data(const Options& options, bool needs_target);

/// Refuses the flags that choose points or read a file.
void refuse_point_flags(const Options& options, std::string_view reason);

/// Adds the `--label-noise`, if there is any, to the training target.
void add_label_noise(const DataFlags& flags, std::uint64_t seed, Data& data);

}  // namespace tangentia::cli
