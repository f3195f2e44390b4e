#include "tangentia/sweep.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <set>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/ranks.hpp"
#include "core/require.hpp"
#include "study/leaping_sweep.hpp"
#include "study/packed_runs.hpp"
#include "tangentia/verify.hpp"

namespace tangentia {
namespace {

constexpr Index kMaxRuns = 1'000'000;
// For each core. With more, fewer cores idle at a wave's end; with fewer, an interruption loses
// less.
constexpr Index kRunsInWave = 8;

using RunKey = std::pair<Index, Index>;  // The frequency and the repeat.

SweepRun train_one(SweepRun run, const Network& network, const Samples& samples,
                   const SweepOptions& settings, const Execution& execution) {
  TrainOptions options = settings.training;
  if (describes_training({settings.kernel})) options.kernel = settings.kernel;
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

SweepRun leap_one(SweepRun run, const Network& network, const Samples& samples,
                  const SweepOptions& settings, const Execution& execution) {
  const TrainOptions& options = settings.training;
  const Forecast followed = forecast(network, samples.x, samples.y,
                                     {.learning_rate = options.learning_rate,
                                      .steps = options.steps,
                                      .tolerance = options.tolerance,
                                      .loss = options.loss,
                                      .momentum = options.momentum,
                                      .effort = HUGE_VAL},
                                     execution);
  if (!followed.real || followed.real->limit == RealLimit::cancelled) throw Cancelled();
  const RealForecast& real = *followed.real;
  run.steps = std::min(real.steps_to_tolerance.value_or(real.followed_steps), options.steps);
  if (real.steps_to_tolerance == run.steps) run.stop = StopReason::converged;
  if (real.diverged_at) run.stop = StopReason::diverged;
  return run;
}

using Runner = std::function<SweepRun(RunKey, const Execution&)>;
using Keeper = std::function<void(const SweepRun&)>;

// These two return whether all runs finished.
bool run_on_cores(std::span<const RunKey> keys, const Runner& runner, const Keeper& keep,
                  const Execution& execution) {
  std::mutex mutex;
  return parallel_jobs("sweep", std::ssize(keys), execution, [&](Index job, const Execution& own) {
    const SweepRun run = runner(keys[job], own);
    const std::scoped_lock lock(mutex);
    keep(run);
  });
}

// The ranks exchange their runs after each wave, so that an interrupted sweep keeps most of them.
bool run_on_ranks(std::span<const RunKey> keys, const Runner& runner, const Keeper& keep,
                  const Execution& execution) {
  const Ranks* ranks = execution.ranks;
  const auto cores = static_cast<Index>(least_over(ranks, worker_count(execution.threads)));
  const Index wave = kRunsInWave * cores * ranks->count();
  for (Index first = 0; first < std::ssize(keys); first += wave) {
    const auto part = keys.subspan(first, std::min(wave, std::ssize(keys) - first));
    std::vector<RunKey> own;
    for (Index i = 0; i < std::ssize(part); ++i) {
      // Dealt back and forth, since the runs get shorter.
      if (is_own_task(ranks, i / ranks->count() % 2 == 0 ? i : 2 * wave - 1 - i))
        own.push_back(part[i]);
    }
    Execution here = execution;
    here.progress = [&](const Progress& progress) {
      const double done =
          static_cast<double>(first) + progress.fraction * static_cast<double>(part.size());
      return keep_going(execution, progress.stage, done / static_cast<double>(keys.size()));
    };
    Vector table(part.size() * kRunFields);
    const Keeper enter = [&](const SweepRun& run) {
      const auto place = std::ranges::find(part, RunKey{run.frequency, run.repeat}) - part.begin();
      std::ranges::copy(pack_runs({&run, 1}), &table[place * kRunFields]);
    };
    if (least_over(ranks, run_on_cores(own, runner, enter, here) ? 1 : 0) == 0) return false;
    ranks->sum(table);
    std::ranges::for_each(unpack_runs(table), keep);
  }
  return true;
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

Sweep sweep_with(decltype(train_one)* run_one, const Network& network, const SweepData& data,
                 const SweepOptions& options, const Execution& execution) {
  const std::set<Index> frequencies(options.frequencies.begin(), options.frequencies.end());
  require_within(std::ssize(frequencies), 1, kMaxRuns, "the number of frequencies");
  require_within(*frequencies.begin(), 0, kMaxSteps, "a frequency");
  require_within(options.repeats, 1, kMaxRuns / std::ssize(frequencies), "the number of repeats");
  require(options.training.tolerance > 0 || options.training.target_loss > 0,
          "a sweep counts the steps to a tolerance, which must be positive");

  std::map<RunKey, SweepRun> runs;
  for (const SweepRun& run : unpack_runs(from_first(execution.ranks, pack_runs(options.finished))))
    runs[{run.frequency, run.repeat}] = run;
  // The long runs of a repeat start first, so that the cores finish together.
  std::vector<RunKey> pending;
  for (Index repeat = 0; repeat < options.repeats; ++repeat) {
    std::for_each(frequencies.rbegin(), frequencies.rend(), [&](Index k) {
      if (!runs.contains({k, repeat})) pending.emplace_back(k, repeat);
    });
  }
  const Runner runner = [&](RunKey key, const Execution& own) {
    const auto [frequency, repeat] = key;
    Network seeded = network;
    // The first repeat keeps the seed, so that `train` can replay it.
    if (repeat > 0) seeded.seed = Random(network.seed, Stream::repeats, repeat).bits();
    return run_one({frequency, repeat}, seeded, data(frequency, seeded.seed), options, own);
  };
  const Keeper keep = [&](const SweepRun& run) {
    runs[{run.frequency, run.repeat}] = run;
    if (options.on_run) options.on_run(run);
  };
  Sweep result;
  result.cancelled =
      !(execution.ranks != nullptr ? run_on_ranks : run_on_cores)(pending, runner, keep, execution);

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

}  // namespace

Sweep sweep(const Network& network, const SweepData& data, const SweepOptions& options,
            const Execution& execution) {
  return sweep_with(train_one, network, data, options, execution);
}

Sweep leaping_sweep(const Network& network, const SweepData& data, const SweepOptions& options,
                    const Execution& execution) {
  return sweep_with(leap_one, network, data, options, execution);
}

}  // namespace tangentia
