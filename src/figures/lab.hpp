#pragma once

#include "core/text.hpp"
#include "tangentia/reproduce.hpp"
#include "tangentia/synthetic.hpp"

namespace tangentia {

/// What an experiment works with, and the figure that it fills in.
class Lab {
 public:
  Lab(const ReproduceOptions& settings, const Execution& resources)
      : options(settings), execution(resources), shared_(resources) {
    execution.ranks = nullptr;
  }

  template <class T>
  [[nodiscard]] T sized(const T& tiny, const T& standard, const T& full) const {
    return options.size == ExperimentSize::tiny ? tiny : is_full() ? full : standard;
  }
  [[nodiscard]] bool is_full() const { return options.size == ExperimentSize::full; }
  [[nodiscard]] bool is_tiny() const { return options.size == ExperimentSize::tiny; }
  /// With this run's seed. A tiny run also narrows it.
  [[nodiscard]] Network prepared(Network network, Start start) const;

  void found(std::string claim, std::string paper, std::string ours, bool holds);
  void reduced(const std::string& how);

  /// Announces the time of `steps` such steps.
  void estimate(const Network& network, const Samples& data, TrainOptions settings,
                double steps) const;
  [[nodiscard]] Training train(const Network& network, const Samples& data,
                               const TrainOptions& settings) const;
  /// Resumes under `name`.
  [[nodiscard]] Sweep sweep(const std::string& name, const Network& network, const SweepData& data,
                            SweepOptions settings, decltype(tangentia::sweep)* method) const;

  [[nodiscard]] Vector recall(const std::string& name) const;
  void remember(const std::string& name, const Vector& values) const;

  const ReproduceOptions& options;
  Execution execution;  ///< Ranks share only the sweeps.
  Figure figure;

 private:
  const Execution& shared_;
};

/// One column, with `function` of each point's angle.
Matrix of_angles(MatrixView x, const std::function<double(double)>& function);

// The experiments.
void noisy_labels(Lab& lab);
void gap_filling(Lab& lab);
void two_waves(Lab& lab);
void odd_frequency(Lab& lab);
void eigenvectors_without_bias(Lab& lab);
void eigenvectors_with_bias(Lab& lab);
void circle_without_bias(Lab& lab);
void circle_with_bias(Lab& lab);
void circle_deep(Lab& lab);
void circle_residual(Lab& lab);
void globe_without_bias(Lab& lab);
void globe_with_bias(Lab& lab);
void globe_residual(Lab& lab);
void decay_by_dimension(Lab& lab);
void circle_classes(Lab& lab);
void uneven_density(Lab& lab);
void smallest_eigenvalues(Lab& lab);
void plateaus(Lab& lab);
void gaussian_bias_spectra(Lab& lab);
void polynomial_targets(Lab& lab);
void inverse_root_eigenvalues(Lab& lab);

}  // namespace tangentia
