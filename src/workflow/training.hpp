#pragma once

#include "workflow/fields.hpp"

namespace tangentia::workflow {

/// Trains, after saying how long that may take.
Training train_aloud(const Request& request, TrainOptions settings);

/// The whole answer about a run, without the notes on its data. Its first line is the outcome,
/// and its last note the method.
void describe_training(const Request& request, Training result, const TrainOptions& settings,
                       Answer& answer);

/// How far the weights moved, and what keeps a network nearer to its forecast.
std::vector<std::string> describe_remedies(const Network& network, std::optional<double> distance);

}  // namespace tangentia::workflow
