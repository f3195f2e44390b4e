#pragma once

#include "workflow/request.hpp"

// The options that several workflows share, and what they mean to the library.

namespace tangentia::workflow {

const OptionTable& network_table();
/// `adapt` is `for_sweeps` or `for_bounds`, for the workflows with a default network of their own.
Net make_net(const Given& given, NetworkSettings (*adapt)(NetworkSettings) = nullptr);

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
