#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tangentia/chart.hpp"

// The experiments of Basri et al. (2019) and of Su and Yang (2019).

namespace tangentia {

enum class ExperimentSize {
  tiny,      ///< Seconds in all. It shows that an experiment runs, not its result.
  standard,  ///< About three hours in all on two cores.
  full,      ///< The papers' protocols.
};

struct ReproduceOptions {
  ExperimentSize size = ExperimentSize::standard;
  std::uint64_t seed = 0;
  /// Gives the training or the test images of basri-1a, with one-hot classes.
  std::function<Samples(bool test)> images{};
  /// Called before each long part with the seconds that it should take.
  std::function<void(double)> on_estimate{};
  /// Keep finished work under a key, and return it or an empty vector, so that a run can resume.
  std::function<void(const std::string& key, const Vector&)> remember{};
  std::function<Vector(const std::string& key)> recall{};
};

/// One of the paper's results beside ours.
struct Finding {
  std::string claim;
  std::string paper;
  std::string ours;
  bool holds = false;  ///< For an exponent: it is within 0.25 of the paper's.
};

struct Figure {
  std::string id;
  std::string title;
  std::string reduction;  ///< How the run differs from the paper's. Empty if it does not.
  std::vector<Chart> charts;
  std::vector<Finding> findings;
  std::optional<PowerLaw> exponent;
  std::optional<double> paper_exponent;
};

struct Experiment {
  std::string id;
  std::string title;
};

[[nodiscard]] std::vector<Experiment> experiments();

/// Throws `Cancelled` if cancelled.
[[nodiscard]] Figure reproduce(const std::string& id, const ReproduceOptions& options = {},
                               const Execution& execution = {});

}  // namespace tangentia
