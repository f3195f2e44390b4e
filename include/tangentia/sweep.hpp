#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "tangentia/kernel.hpp"
#include "tangentia/power_law.hpp"
#include "tangentia/train.hpp"

namespace tangentia {

struct Samples {
  Matrix x;
  Matrix y;
};

/// Makes the data for one frequency from a seed. It is called from several threads at once.
using SweepData = std::function<Samples(Index frequency, std::uint64_t seed)>;

/// One network, trained on one sample.
struct SweepRun {
  Index frequency = 0;
  Index repeat = 0;
  StopReason stop = StopReason::out_of_steps;
  Index steps = 0;  ///< Taken; the steps to the tolerance only if it converged.
  std::optional<Index> forecast_steps;
  bool unstable = false;  ///< The rate is above the forecast's stable limit.
  double distance = 0;    ///< As in `Reading`; 0 if it diverged.
};

struct SweepOptions {
  std::vector<Index> frequencies{};
  Index repeats = 1;   ///< Each draws its own points and weights, which all frequencies share.
  Index fit_from = 1;  ///< The exponent is fitted from this frequency on.
  TrainOptions training{};
  /// Forecast each run too, if it is full-batch gradient descent on a squared loss.
  bool forecast = true;
  KernelKind kernel = KernelKind::ntk;
  std::vector<SweepRun> finished{};  ///< From an interrupted sweep with the same settings.
  /// Called for each new run, from any thread but never from two at once.
  std::function<void(const SweepRun&)> on_run{};
};

struct SweepRow {
  Index frequency = 0;
  Index runs = 0;
  Index converged = 0;
  Index diverged = 0;
  Index unstable = 0;
  std::optional<double> trained_steps;   ///< The mean over the runs that converged.
  std::optional<double> trained_error;   ///< Its standard error.
  std::optional<double> forecast_steps;  ///< The mean, if every run has a forecast.
  double distance = 0;                   ///< The mean.
  bool parted = false;                   ///< Training does not agree with the forecast.
};

struct Sweep {
  std::vector<SweepRow> rows;  ///< By rising frequency.
  /// Fitted to the frequencies at which every run converged: where some did not, the mean of the
  /// others is too low.
  std::optional<PowerLaw> trained;
  std::optional<PowerLaw> forecast;
  bool cancelled = false;
};

/// Steps to the tolerance against frequency (Basri et al., figures 6 to 8), one run on each core.
[[nodiscard]] Sweep sweep(const Network& network, const SweepData& data,
                          const SweepOptions& options, const Execution& execution = {});

}  // namespace tangentia
