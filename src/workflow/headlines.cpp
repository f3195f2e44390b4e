#include "workflow/headlines.hpp"

#include <cmath>

#include "workflow/real_words.hpp"
#include "workflow/rule_words.hpp"

namespace tangentia::workflow {
namespace {

// Below this residual, a PSNR would only measure the rounding.
constexpr double kExactFit = 1e-9;

std::string steps_to(const GoalWords& goal, std::string_view whose) {
  return std::format("steps to a {} of {:g} for {}", goal.name, goal.value, whose);
}

std::string steps_until(const CurvePoint& point, const ForecastOptions& settings) {
  return counted(has_ended(point.step, settings) ? settings.steps : point.step, "step");
}

Headline state_of(const CurvePoint& point, std::string_view whose, const ForecastOptions& settings,
                  bool is_exact = true) {
  return {std::format("{}{:.3g}", is_exact ? "" : "≈", point.loss.value_or(point.residual)),
          std::format("{} of {} after {}", point.loss ? "loss" : "residual", whose,
                      steps_until(point, settings))};
}

Headline never(const GoalWords& goal, std::string_view whose) {
  return {"Never", std::format("The {} of {} stays above {:g}.", goal.name, whose, goal.value)};
}

std::vector<Headline> real_headlines(const RealForecast& real, const ForecastOptions& settings) {
  const GoalWords goal(settings);
  if (!real.steps_to_tolerance) {
    if (real.diverged_at)
      return {{"Diverges",
               std::format("Your network does so at step {}.", with_commas(*real.diverged_at))}};
    if (real.tolerance > 0 && real.tolerance <= real.floor) return {never(goal, "your network")};
    return {
        state_of(real.path.back(), "your network", settings, real.method == RealMethod::trained)};
  }
  const Index steps = *real.steps_to_tolerance;
  const bool is_exact = real.interval.lower == real.interval.upper;
  const std::string hedge = is_exact ? "" : "≈";
  std::vector<Headline> found{
      {hedge + with_commas(is_exact ? steps : as_estimate(steps)),
       steps_to(goal, "your network") +
           (is_exact ? "" : std::format(" ({})", describe_interval(real.interval)))}};
  if (real.seconds_per_step > 0 && steps > 0) {
    found.emplace_back(hedge + duration(real.seconds_per_step * static_cast<double>(steps)),
                       "of training on this machine");
  }
  return found;
}

Headline kernel_headline(const Forecast& forecast, const ForecastOptions& settings) {
  const GoalWords goal(settings);
  const std::string label = steps_to(goal, "the kernel");
  if (forecast.status == ForecastStatus::unstable) {
    return {"Unstable", std::format("The kernel needs a learning rate below {:.3g}.",
                                    forecast.max_learning_rate)};
  }
  if (goal.value > 0 && forecast.steps_to_tolerance)
    return {with_commas(*forecast.steps_to_tolerance), label};
  if (settings.schedule != Schedule::constant && !forecast.path.empty())
    return state_of(forecast.path.back(), "the kernel", settings);
  if (goal.value == 0 && !forecast.curve.empty())
    return state_of(forecast.curve.back(), "the kernel", settings);
  if (forecast.status == ForecastStatus::never) return never(goal, "the kernel");
  return {">" + with_commas(forecast.steps_lower_bound.value_or(0)), label};
}

// The test score at the best stop; or for an image without test pixels, the score at the end.
void add_forecast_score(const Problem& problem, const Forecast& forecast, const RealForecast* real,
                        const ForecastOptions& settings, Answer& answer) {
  const char* whose = real != nullptr ? "your network" : "the kernel";
  const Index last = std::min(settings.steps, real != nullptr ? kMaxSteps : forecast.tested_steps);
  if (const std::optional<TestPoint>& best = real != nullptr ? real->best : forecast.best) {
    const bool is_exact =
        real == nullptr || (best->error == 0 && best->step <= real->followed_steps);
    const bool is_falling =
        best->step >= last || (real != nullptr && best->step == real->followed_steps);
    const std::string when = steps_of(best->step, is_exact);
    return add_score(problem, best->residual, best->accuracy,
                     is_falling ? std::format("of {} after {}", whose, when)
                                : std::format("of {} at its best stop ({})", whose, when),
                     answer);
  }
  const Curve& curve = real != nullptr ? real->path : forecast.curve;
  if (problem.has_test() || curve.empty()) return;
  const bool has_tolerance = settings.tolerance > 0 && settings.target_loss == 0;
  if (has_tolerance && (real != nullptr ? real->steps_to_tolerance : forecast.steps_to_tolerance)) {
    if (is_photograph(problem))
      add_score(problem, settings.tolerance, {}, "at the tolerance", answer);
  } else if (psnr_of(curve.back().residual, problem)) {
    add_score(problem, curve.back().residual, {},
              std::format("of {} after {}", whose, steps_until(curve.back(), settings)), answer);
  }
}

}  // namespace

bool is_photograph(const Problem& problem) {
  return problem.grid_rows > 1 && !problem.target_scaler;
}

std::optional<double> psnr_of(double residual, const Problem& problem) {
  if (!is_photograph(problem) || residual < kExactFit) return std::nullopt;
  const MatrixView y = problem.has_test() ? problem.test_y : problem.y;
  return -20 * std::log10(residual * norm(y) / std::sqrt(y.rows() * y.cols()));
}

void add_score(const Problem& problem, double residual, std::optional<double> accuracy,
               const std::string& whose, Answer& answer) {
  const std::string kind = problem.has_test() ? "test " : "";
  if (const std::optional<double> psnr = psnr_of(residual, problem)) {
    answer.headlines.emplace_back(std::format("{:.1f} dB", *psnr),
                                  std::format("{}PSNR {}", kind, whose));
    answer.lines.push_back(std::format("The {}PSNR {} is {:.2f} dB.", kind, whose, *psnr));
  } else if (accuracy) {
    answer.headlines.emplace_back(percent(*accuracy), std::format("{}accuracy {}", kind, whose));
  } else {
    answer.headlines.emplace_back(std::format("{:.3g}", residual),
                                  std::format("{}residual {}", kind, whose));
  }
}

void add_headlines(const Problem& problem, const Forecast& forecast,
                   const ForecastOptions& settings, Answer& answer) {
  const RealForecast* real = forecast.real && is_followed(forecast) ? &*forecast.real : nullptr;
  const bool has_kernel = forecast.status != ForecastStatus::none;
  if (real == nullptr && !has_kernel) {
    answer.headlines.emplace_back("No answer", "Your network is too large to follow here.");
    return;
  }
  if (real == nullptr || !real->diverged_at)
    add_forecast_score(problem, forecast, real, settings, answer);
  if (real != nullptr) answer.headlines.append_range(real_headlines(*real, settings));
  if (has_kernel && (answer.headlines.size() < 3 || forecast.status == ForecastStatus::unstable))
    answer.headlines.push_back(kernel_headline(forecast, settings));
  if (answer.headlines.size() < 3)
    answer.headlines.emplace_back(std::format("{:.3g}", forecast.learning_rate), "learning rate");
}

void add_headlines(const Problem& problem, const Training& training, Answer& answer) {
  if (!training.last) {
    answer.headlines.emplace_back("Diverged", "after " + counted(training.steps, "step"));
    return;
  }
  answer.headlines.emplace_back(with_commas(training.steps),
                                training.stop == StopReason::converged
                                    ? "steps of training reached the goal"
                                    : "steps were trained");
  const auto& fit = training.last->test ? *training.last->test : training.last->fit;
  if (training.last->test.has_value() == problem.has_test())
    add_score(problem, fit.residual, fit.accuracy, "at the end", answer);
  answer.headlines.emplace_back(duration(training.seconds_per_step), "for each step");
}

}  // namespace tangentia::workflow
