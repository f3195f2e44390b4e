#include "workflow/real_words.hpp"

#include <cmath>

#include "workflow/rule_words.hpp"

namespace tangentia::workflow {
namespace {

std::string training_time(const RealForecast& real, Index steps) {
  if (real.seconds_per_step == 0 || steps == 0) return "";
  return std::format(", or {} of training on this machine",
                     duration(real.seconds_per_step * static_cast<double>(steps)));
}

std::string describe_real_best(const RealForecast& real, const TestPoint& best,
                               const ForecastOptions& settings) {
  const std::string when = steps_of(best.step, best.error == 0 && best.step <= real.followed_steps);
  const std::string score = (best.step > real.followed_steps ? "about " : "") + shown_score(best);
  if (best.step == real.followed_steps || best.step >= settings.steps)
    return std::format("Your network's test residual is still falling after {}, at {}.", when,
                       score);
  return std::format("Your network's best stop is after {}, at a test residual of {}.", when,
                     score);
}

std::string describe_steps_to_goal(const RealForecast& real, Index steps, Index epoch_steps,
                                   const GoalWords& goal) {
  const auto [lower, upper] = real.interval;
  std::vector<std::string> asides;
  if (lower != upper) asides.push_back(describe_interval(real.interval));
  if (epoch_steps > 1) asides.push_back(epochs_of(steps, epoch_steps));
  return std::format("Your network's {} falls to {:g} after {}{}{}.", goal.name, goal.value,
                     steps_of(steps, lower == upper),
                     asides.empty() ? "" : " (" + joined(asides, "; ") + ")",
                     training_time(real, steps));
}

std::string describe_last_residual(const RealForecast& real, Index epoch_steps,
                                   const ForecastOptions& settings) {
  const GoalWords goal(settings);
  const CurvePoint& last = real.path.back();
  const bool exact = real.method == RealMethod::trained;
  const bool ended = has_ended(last.step, settings);
  const Index step = ended ? settings.steps : last.step;
  const std::string state =
      std::format("Your network's {} after {}{}", describe_state(last, exact ? "" : "about "),
                  steps_of(step, exact || ended),
                  epoch_steps > 1 ? " (" + epochs_of(step, epoch_steps) + ")" : "");
  if (real.tolerance > 0 && real.tolerance <= real.floor) {
    return std::format(
        "{}. No network can take it below {:.3g}, because equal points have different targets.",
        state, real.floor);
  }
  if (real.stalled) {
    return std::format("{}, and has stopped changing; a lower {} may help.", state,
                       settings.weight_decay > 0 ? "weight decay" : "learning rate");
  }
  if (goal.value == 0) return state + training_time(real, step) + ".";
  if (ended)
    return std::format("{}, where the schedule ends; the goal was a {} of {:g}.", state, goal.name,
                       goal.value);
  return std::format(
      "{}, which does not show when {} reaches {:g}{}.", state,
      last.loss || settings.target_loss > 0 ? std::format("the {}", goal.name) : "it", goal.value,
      settings.weight_decay > 0 ? "; weight decay may hold it above that" : "");
}

std::optional<std::string> describe_real_limit(const RealForecast& real,
                                               const ForecastOptions& settings) {
  const bool is_adam = settings.optimizer == Optimizer::adam;
  const std::string way =
      real.method == RealMethod::linear
          ? std::format("Your network is too large to follow here{}",
                        is_adam ? "" : ", so only the kernel answers")
          : std::format("It was followed for {}{}", counted(real.followed_steps, "step"),
                        is_adam ? "" : ", and anything later is an estimate");
  const bool ends_in_budget = real.steps_to_tolerance.value_or(
                                  GoalWords(settings).value > 0 ? kMaxSteps : 0) <= settings.steps;
  if (real.limit == RealLimit::steps && settings.schedule != Schedule::constant)
    return std::nullopt;
  switch (real.limit) {
    case RealLimit::steps: return way + "; --steps raises that budget.";
    case RealLimit::effort:
      return std::format("{}; --effort {:g} should {}.", way, real.effort_needed.value_or(0),
                         ends_in_budget ? "finish" : "follow it to the last step");
    case RealLimit::memory: return way + "; it needs more --memory.";
    case RealLimit::cancelled: return way + "; it was interrupted.";
    default: return std::nullopt;
  }
}

std::string describe_repeats(const RealForecast& real) {
  std::vector<Index> steps;
  for (const std::optional<Index> one : real.repeats) {
    if (one) steps.push_back(*one);
  }
  const std::string seeds = counted(std::ssize(real.repeats), "seed");
  if (steps.empty()) return std::format("None of {} is seen to reach the goal.", seeds);
  std::ranges::sort(steps);
  const Index others = std::ssize(real.repeats) - std::ssize(steps);
  return std::format("Over {} it takes {} to {} steps, with a median of {}{}.", seeds,
                     with_commas(steps.front()), with_commas(steps.back()),
                     with_commas((steps[steps.size() / 2] + steps[(steps.size() - 1) / 2]) / 2),
                     others > 0 ? std::format(", apart from {} with no answer", others) : "");
}

}  // namespace

bool is_followed(const Forecast& forecast) {
  return forecast.real && forecast.real->method != RealMethod::linear;
}

Index as_estimate(Index count) {
  Index unit = 1;
  while (count / unit >= 1000) unit *= 10;
  return (count + unit / 2) / unit * unit;
}

std::string steps_of(Index step, bool exact) {
  return exact ? counted(step, "step") : "about " + counted(as_estimate(step), "step");
}

std::string describe_interval(const StepInterval& interval) {
  return with_commas(as_estimate(interval.lower)) +
         (interval.upper ? " to " + with_commas(as_estimate(*interval.upper)) : " or more");
}

std::string shown_score(const TestPoint& point) {
  return std::format("{:.3g}{}", point.residual,
                     point.accuracy ? " (accuracy " + percent(*point.accuracy) + ")" : "");
}

std::string describe_state(const CurvePoint& point, std::string_view hedge) {
  if (!point.loss) return std::format("residual is {}{:.3g}", hedge, point.residual);
  return std::format("loss is {}{:.3g} (accuracy {}, residual {:.3g})", hedge, *point.loss,
                     percent(point.accuracy.value_or(0)), point.residual);
}

std::vector<std::string> describe_real(const RealForecast& real, Index epoch_steps,
                                       const ForecastOptions& settings) {
  std::vector<std::string> lines;
  if (real.diverged_at && !real.steps_to_tolerance) {
    lines.push_back(std::format("Your network diverges at step {}; lower the learning rate.",
                                with_commas(*real.diverged_at)));
  } else if (real.method != RealMethod::linear) {
    if (real.best) lines.push_back(describe_real_best(real, *real.best, settings));
    lines.push_back(real.steps_to_tolerance
                        ? describe_steps_to_goal(real, *real.steps_to_tolerance, epoch_steps,
                                                 GoalWords(settings))
                        : describe_last_residual(real, epoch_steps, settings));
  }
  std::vector<std::string> remarks;
  if (const auto limit = describe_real_limit(real, settings)) remarks.push_back(*limit);
  if (!real.repeats.empty()) remarks.push_back(describe_repeats(real));
  if (!remarks.empty()) lines.push_back(joined(remarks, " "));
  return lines;
}

std::string describe_real_method(const RealForecast& real) {
  return std::format(
      "Following your network for {} took {} and {}.{}", counted(real.followed_steps, "step"),
      real.method == RealMethod::leaps ? counted(real.gradients, "gradient") : "no leaps",
      duration(real.seconds),
      real.at_edge ? " It reaches the edge of stability, where its residual oscillates." : "");
}

std::optional<std::string> compare_with_real(const RealForecast& real, const Training& trained) {
  if (real.method == RealMethod::linear || !real.steps_to_tolerance ||
      trained.stop != StopReason::converged)
    return std::nullopt;
  if (trained.steps == *real.steps_to_tolerance) return "That is the step that was forecast.";
  return std::format("That is {:.3g} times the steps forecast for your network, {} the interval.",
                     static_cast<double>(trained.steps) /
                         static_cast<double>(std::max<Index>(*real.steps_to_tolerance, 1)),
                     real.interval.holds(trained.steps) ? "inside" : "outside");
}

}  // namespace tangentia::workflow
