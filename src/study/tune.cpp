#include "tangentia/tune.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "backend/cpu/parallel.hpp"
#include "core/numbers.hpp"
#include "dynamics/bracket.hpp"
#include "dynamics/rule.hpp"
#include "study/pacing.hpp"
#include "study/race.hpp"

namespace tangentia {
namespace {

constexpr Index kShortlist = 4;
// The kernel cannot rule out a candidate that is within this factor of its best.
constexpr double kContending = 1.1;
// For Adam, the kernel of each network stands in at so many times the steps, and roughly.
constexpr Index kAdamSpeedUp = 30;
constexpr double kAdamContending = 1.25;
constexpr double kAdamAccuracy = 1e-2;
// Of training all the trials, and in runs of the most costly.
constexpr double kRacingShare = 1.0 / 6;
constexpr double kRacingRuns = 2;

double score(const std::optional<TestPoint>& best) { return best ? best->residual : HUGE_VAL; }

ForecastOptions options_for(const Trial& trial, ForecastOptions options) {
  // A ranking by the best stop needs no count of steps, which can take far more products than the
  // curve.
  options.tolerance = 0;
  if (options.target_loss > 0) options.test_x = options.test_y = {};
  options.repeats = 1;
  if (trial.learning_rate) options.learning_rate = trial.learning_rate;
  options.batch_size = trial.batch_size.value_or(options.batch_size);
  check_options(options);
  return options;
}

Forecast kernel_forecast(const Subject& subject, MatrixView y, ForecastOptions options,
                         const Execution& execution) {
  options.trust = false;
  if (options.test_y.rows() == 0 && options.target_loss == 0) {
    options.test_x = subject.x;
    options.test_y = y;
  }
  Forecast found = subject.network != nullptr
                       ? forecast(*subject.network, subject.x, y, options, execution)
                       : forecast(*subject.model->system(y.rows()), y, options, execution);
  if (found.limit == ForecastLimit::cancelled) throw Cancelled();
  return found;
}

// Runs job(index, execution) for each, side by side unless they are on users' models, which serve
// one thread at a time.
void for_each_kernel(const Subject& kind, Index count, const Execution& execution,
                     const std::function<void(Index, const Execution&)>& job) {
  if (kind.model != nullptr) {
    for (Index i = 0; i < count; ++i) job(i, execution);
  } else if (!parallel_jobs("tuning", count, execution, job)) {
    throw Cancelled();
  }
}

// The scores by which the kernel shortlists networks for Adam.
Vector stand_in_scores(std::span<const Subject> networks, MatrixView y,
                       const ForecastOptions& options, const Execution& execution) {
  const ForecastOptions plain{
      .steps = std::min(options.steps, ForecastOptions{}.steps) * kAdamSpeedUp,
      .tolerance = 0,
      .accuracy = kAdamAccuracy,
      .max_products = std::min<Index>(options.max_products, 100),
      .test_x = options.test_x,
      .test_y = options.test_y};
  Vector scores(networks.size());
  if (networks.size() <= 2) return scores;
  for_each_kernel(networks[0], std::ssize(networks), execution, [&](Index i, const Execution& own) {
    scores[i] = score(kernel_forecast(networks[i], y, plain, own).best);
  });
  return scores;
}

// Sorts the candidates by their kernels, with those that deserve a real run first, and counts
// those.
Index shortlist(std::span<const Subject> networks, MatrixView y, const ForecastOptions& options,
                std::vector<Candidate>& candidates, const Execution& execution) {
  const bool is_adam = options.optimizer == Optimizer::adam;
  const Vector stand_ins = is_adam ? stand_in_scores(networks, y, options, execution) : Vector();
  const auto score_of = [&](const Candidate& one) {
    return is_adam ? stand_ins[one.network] : score(one.forecast.best);
  };
  std::ranges::stable_sort(candidates, {}, score_of);
  const Index count = std::ssize(candidates);
  const Index least = is_adam ? ceil_div(count, 2) : std::min(kShortlist, count);
  const double limit = (is_adam ? kAdamContending : kContending) * score_of(candidates[0]);
  const double last = is_adam ? score_of(candidates[least - 1]) : 0;
  // A rate that is unstable for the kernel may suit the real network.
  const auto others = std::ranges::stable_partition(
      candidates | std::views::drop(least), [&](const Candidate& one) {
        return score_of(one) <= std::max(limit, last) || std::isinf(score_of(one));
      });
  return others.begin() - candidates.begin();
}

void race_shortlist(std::span<const Subject> networks, std::span<const Trial> trials, MatrixView y,
                    ForecastOptions options, std::span<Candidate> listed,
                    const Execution& execution) {
  const double effort = options.effort;
  std::vector<Entrant> entrants;
  // Each run's own stage would start its bar anew.
  Execution quiet = execution;
  quiet.progress = [&](const Progress& /*own*/) {
    double spent = 0;
    for (const Candidate& one : listed) spent += one.forecast.real ? one.forecast.real->effort : 0;
    return keep_going(execution, "real networks", std::min(spent / effort, 1.0));
  };
  options.effort /= static_cast<double>(std::min(kShortlist, std::ssize(listed)));
  for (Candidate& one : listed) {
    entrants.push_back({std::make_unique<RealRun>(networks[one.network], y,
                                                  options_for(trials[one.trial], options),
                                                  Wanted::best_stop, one.forecast, quiet),
                        &one.forecast, one.network});
  }
  race(entrants, options.steps, effort, execution);
  for (const Entrant& entrant : entrants) entrant.run->stop();
  for (const Entrant& entrant : entrants | std::views::take(kShortlist)) entrant.run->add_trust();
}

std::vector<Candidate> rank_trials(std::span<const Subject> networks, std::span<const Trial> trials,
                                   MatrixView y, const ForecastOptions& options,
                                   const Execution& execution) {
  for (const Trial& trial : trials)
    require_within(trial.network, 0, std::ssize(networks) - 1, "a trial's network");
  std::vector<Candidate> candidates(trials.size());
  if (trials.empty()) return candidates;
  for_each_kernel(networks[0], std::ssize(trials), execution, [&](Index i, const Execution& own) {
    const ForecastOptions settings = options_for(trials[i], options);
    candidates[i] = {trials[i].network,
                     options.optimizer == Optimizer::adam
                         ? forecast_without_kernel(networks[trials[i].network], y, settings)
                         : kernel_forecast(networks[trials[i].network], y, settings, own),
                     i};
  });
  const bool is_for_goal = options.target_loss > 0;
  const Index listed = is_for_goal ? 0 : shortlist(networks, y, options, candidates, execution);
  const std::string reason = reason_not_to_follow(networks[0], y, options);
  bool is_cancelled = false;
  try {
    if (reason.empty() && is_for_goal) {
      find_paces(
          networks, candidates, y,
          [&](const Candidate& one) { return options_for(trials[one.trial], options); }, execution);
    } else if (reason.empty()) {
      race_shortlist(networks, trials, y, options, std::span(candidates).first(listed), execution);
    }
  } catch (const Cancelled&) {
    is_cancelled = true;
  }
  for (Candidate& one : candidates)
    one.forecast.why_no_real =
        one.forecast.real ? ""
        : reason.empty()  ? is_for_goal ? "no effort was left for it" : "it is not on the shortlist"
                          : reason;

  std::ranges::stable_sort(candidates, {}, [&](const Candidate& one) {
    const std::optional<RealForecast>& real = one.forecast.real;
    return std::pair(!real               ? 1
                     : real->diverged_at ? 2
                                         : 0,
                     is_for_goal ? ranking_epochs(one.forecast).value_or(HUGE_VAL)
                                 : score(ranking_point(one.forecast)));
  });
  if (is_cancelled) throw CancelledTuning(std::move(candidates));
  return candidates;
}

}  // namespace

std::optional<double> ranking_epochs(const Forecast& forecast) {
  return (forecast.real ? forecast.real->steps_to_tolerance : forecast.steps_to_tolerance)
      .transform([&](Index steps) {
        return static_cast<double>(steps) / static_cast<double>(forecast.epoch_steps);
      });
}

std::optional<TestPoint> ranking_point(const Forecast& forecast) {
  if (!forecast.real) return forecast.best;
  return forecast.real->diverged_at ? std::nullopt : forecast.real->best;
}

std::vector<Candidate> tune(std::span<const Network> networks, std::span<const Trial> trials,
                            MatrixView x, MatrixView y, const ForecastOptions& options,
                            const Execution& execution) {
  require_data(x, "the input");
  require_labels(y, x.rows());
  check_test_set(options.test_x, options.test_y, x.cols(), y.cols());
  require(options.test_x.rows() == options.test_y.rows(),
          "tuning needs a target for its test points");
  std::vector<Subject> subjects;
  subjects.reserve(networks.size());
  for (const Network& network : networks) subjects.push_back({&network, x});
  return rank_trials(subjects, trials, y, options, execution);
}

std::vector<Candidate> tune(std::span<const DifferentiableModel* const> models,
                            std::span<const Trial> trials, MatrixView y,
                            const ForecastOptions& options, const Execution& execution) {
  std::vector<Subject> subjects;
  for (const DifferentiableModel* model : models) {
    check_model_target(*model, y, options.test_y);
    require(y.rows() + options.test_y.rows() == model->points(),
            "tuning needs a target for its test points");
    subjects.push_back({.model = model});
  }
  return rank_trials(subjects, trials, y, options, execution);
}

std::vector<Candidate> tune(std::span<const Network> networks, MatrixView x, MatrixView y,
                            const ForecastOptions& options, const Execution& execution) {
  std::vector<Trial> trials(networks.size());
  for (auto&& [i, trial] : std::views::enumerate(trials)) trial.network = i;
  return tune(networks, trials, x, y, options, execution);
}

double racing_effort(std::span<const Network> networks, std::span<const Trial> trials, MatrixView x,
                     MatrixView y, const ForecastOptions& options) {
  require_data(x, "the input");
  require_target(y, x.rows());
  double all = 0;
  double most = 0;
  for (const Trial& trial : trials) {
    require_within(trial.network, 0, std::ssize(networks) - 1, "a trial's network");
    Forecast none{.status = ForecastStatus::none};
    const double own = RealRun({&networks[trial.network], x}, y, options_for(trial, options),
                               Wanted::best_stop, none, {})
                           .effort_to(static_cast<double>(options.steps));
    all += own;
    most = std::max(most, own);
  }
  return std::max(kRacingShare * all, kRacingRuns * most);
}

}  // namespace tangentia
