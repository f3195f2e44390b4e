#include "tangentia/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "base/parallel.hpp"
#include "base/random.hpp"
#include "base/require.hpp"
#include "base/vectors.hpp"
#include "tangentia/verify.hpp"

namespace tangentia {
namespace {

constexpr Index kMaxRuns = 1'000'000;

using RunKey = std::pair<Index, Index>;  // The frequency and the repeat.

SweepRun run_one(Network network, const SweepData& data, RunKey key, const SweepOptions& settings,
                 const Execution& execution) {
  TrainOptions options = settings.training;
  SweepRun run{.frequency = key.first, .repeat = key.second};
  // The first repeat keeps the seed, so that `train` can replay it.
  if (run.repeat > 0) network.seed = Random(network.seed, Stream::repeats, run.repeat).bits();
  const Samples samples = data(run.frequency, network.seed);
  if (settings.forecast && is_forecastable(options)) {
    const Forecast expected = forecast(network, samples.x, samples.y,
                                       {.learning_rate = options.learning_rate,
                                        .steps = std::max(options.steps, ForecastOptions().steps),
                                        .tolerance = options.tolerance,
                                        .loss = options.loss,
                                        .momentum = options.momentum,
                                        .kernel = {settings.kernel},
                                        .trust = false},
                                       execution);
    if (expected.limit == ForecastLimit::cancelled) throw Cancelled();
    options.learning_rate = expected.learning_rate;
    run.forecast_steps = expected.steps_to_tolerance;
    run.unstable = expected.status == ForecastStatus::unstable;
  }
  options.at = {0};
  const Training trained = train(network, samples.x, samples.y, options, execution);
  if (trained.stop == StopReason::cancelled) throw Cancelled();
  run.stop = trained.stop;
  run.steps = trained.steps;
  if (trained.last) run.distance = trained.last->distance.value_or(0);
  return run;
}

SweepRow summarize(std::span<const SweepRun> runs) {
  SweepRow row{.frequency = runs[0].frequency, .runs = std::ssize(runs)};
  const auto count = static_cast<double>(row.runs);
  Vector steps;
  double taken = 0;
  double forecast = 0;
  for (const SweepRun& run : runs) {
    if (run.stop == StopReason::converged) steps.push_back(static_cast<double>(run.steps));
    row.diverged += run.stop == StopReason::diverged;
    row.unstable += run.unstable;
    row.distance += run.distance / count;
    taken += static_cast<double>(run.steps);
    forecast += run.forecast_steps ? static_cast<double>(*run.forecast_steps) : NAN;
  }
  row.converged = std::ssize(steps);
  if (row.converged > 0) row.trained_steps = centre(steps);
  if (row.converged > 1) {
    row.trained_error = norm(steps) / std::sqrt(row.converged * (row.converged - 1));
  }
  if (std::isnan(forecast)) return row;
  row.forecast_steps = forecast / count;
  // A run that was cut off took at least its steps, which shows a parting only if that is too many.
  row.parted = row.diverged > 0 || (!steps_agree(forecast / count, taken / count) &&
                                    (row.converged == row.runs || taken > forecast));
  return row;
}

void fit_exponents(Sweep& result, Index fit_from) {
  Vector frequencies;
  Vector trained;
  Vector forecast;
  for (const SweepRow& row : result.rows) {
    if (row.frequency < fit_from) continue;
    frequencies.push_back(static_cast<double>(row.frequency));
    trained.push_back(row.converged == row.runs ? row.trained_steps.value_or(0) : 0);
    forecast.push_back(row.forecast_steps.value_or(0));
  }
  result.trained = fit_power_law(frequencies, trained);
  result.forecast = fit_power_law(frequencies, forecast);
}

}  // namespace

Sweep sweep(const Network& network, const SweepData& data, const SweepOptions& options,
            const Execution& execution) {
  const std::set<Index> frequencies(options.frequencies.begin(), options.frequencies.end());
  require_within(std::ssize(frequencies), 1, kMaxRuns, "the number of frequencies");
  require_within(*frequencies.begin(), 0, kMaxSteps, "a frequency");
  require_within(options.repeats, 1, kMaxRuns / std::ssize(frequencies), "the number of repeats");
  require(options.training.tolerance > 0 || options.training.target_loss > 0,
          "a sweep counts the steps to a tolerance, which must be positive");

  std::map<RunKey, SweepRun> runs;
  for (const SweepRun& run : options.finished) runs[{run.frequency, run.repeat}] = run;
  // The long runs of a repeat start first, so that the cores finish together.
  std::vector<RunKey> pending;
  for (Index repeat = 0; repeat < options.repeats; ++repeat) {
    std::for_each(frequencies.rbegin(), frequencies.rend(), [&](Index k) {
      if (!runs.contains({k, repeat})) pending.emplace_back(k, repeat);
    });
  }

  std::mutex mutex;
  Sweep result;
  result.cancelled =
      !parallel_jobs("sweep", std::ssize(pending), execution, [&](Index job, const Execution& own) {
        const SweepRun run = run_one(network, data, pending[job], options, own);
        const std::scoped_lock lock(mutex);
        runs[pending[job]] = run;
        if (options.on_run) options.on_run(run);
      });

  for (const Index frequency : frequencies) {
    std::vector<SweepRun> own;
    for (Index repeat = 0; repeat < options.repeats; ++repeat) {
      if (runs.contains({frequency, repeat})) own.push_back(runs[{frequency, repeat}]);
    }
    if (!own.empty()) result.rows.push_back(summarize(own));
  }
  fit_exponents(result, options.fit_from);
  return result;
}

}  // namespace tangentia
