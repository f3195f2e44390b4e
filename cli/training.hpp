#pragma once

#include "problem.hpp"
#include "terminal.hpp"

// What the commands that train have in common.

namespace tangentia::cli {

/// Refuses the kernel's flags, which describe no network.
TrainOptions train_options(const Options& options);

/// Trains, after saying on standard error how long that may take.
Training train_aloud(const Problem& problem, TrainOptions settings, const Terminal& terminal);

std::string describe_outcome(const Training& result, const TrainOptions& settings);
std::string describe_method(const Training& result, const TrainOptions& settings);
/// How far the weights moved, and what keeps a network nearer to its forecast.
std::vector<std::string> describe_remedies(const Network& network, std::optional<double> distance);

/// The steps at which a chart shows the function of one-dimensional data; none for other data.
std::vector<Index> charted_steps(const Problem& problem, const Options& options, Index last);
/// The snapshots lie on the test points, if there are any.
void add_function_chart(const Problem& problem, std::span<const Snapshot> snapshots,
                        Answer& answer);

Json training_json(const Training& result);

}  // namespace tangentia::cli
