#pragma once

#include "data/loading.hpp"

namespace tangentia::cli {

/// Fills in the points and targets as the `--sphere` flags say.
/// `frequency` is the k of a sweep's formula.
void draw_samples(const DataFlags& flags, bool needs_target, std::optional<Index> frequency,
                  std::uint64_t seed, Data& data);

/// The `--target` or the `--polynomial`, unscaled. Keeps a reference to the flags.
SphereFunction target_function(const SphereFlags& flags, std::uint64_t seed,
                               std::optional<Index> frequency = std::nullopt);

std::string describe_samples(const SphereFlags& flags);

}  // namespace tangentia::cli
