#pragma once

#include "workflow/request.hpp"

// The options that several workflows share, and what they mean to the library.

namespace tangentia::workflow {

const OptionTable& network_table();
/// `adapt` is `for_sweeps` or `for_bounds`, for the workflows with a default network of their own.
Net make_net(const Given& given, NetworkSettings (*adapt)(NetworkSettings) = nullptr);

inline bool is_convolutional(const Given& settings) {
  return settings.get<Preset>("net") == Preset::conv;
}
/// A convolutional network that has no shape of its own, with that of the data.
std::optional<Net> shaped_net(const Net& net, const Problem& problem);
/// The same for points of so many values, whose `shape` may be unknown.
std::optional<Net> shaped_net(const Net& net, std::vector<Index> shape, Index values);
/// Says how long the kernels of convolutional networks will take, if that is long.
void announce_kernel(const Request& request, std::span<const Network> networks,
                     bool with_gram = true);

OptionTable kernel_table();
KernelOptions kernel_options(const Request& request);

/// `steps` describes the default budget.
OptionTable forecast_table(const std::string& steps);
ForecastOptions forecast_options(const Request& request);

OptionTable training_table();
/// Refuses a kernel that describes no network. The default budget reaches the snapshots.
TrainOptions train_options(const Request& request, std::vector<Index> snapshots = {});

OptionTable curve_table();
OptionTable trust_table();

}  // namespace tangentia::workflow
