#include "workflow/headlines.hpp"

#include <cmath>

#include "workflow/real_words.hpp"
#include "workflow/rule_words.hpp"

namespace tangentia::workflow {
namespace {

std::string steps_to(const GoalWords& goal, std::string_view whose) {
  return std::format("steps to a {} of {:g} for {}", goal.name, goal.value, whose);
}

Headline state_of(const CurvePoint& point, std::string_view whose) {
  return {std::format("{:.3g}", point.loss.value_or(point.residual)),
          std::format("{} of {} after {}", point.loss ? "loss" : "residual", whose,
                      counted(point.step, "step"))};
}

std::vector<Headline> real_headlines(const RealForecast& real, const GoalWords& goal) {
  if (!real.steps_to_tolerance) {
    if (real.diverged_at)
      return {{"Diverges", "your network, at step " + with_commas(*real.diverged_at)}};
    return {state_of(real.path.back(), "your network")};
  }
  const Index steps = *real.steps_to_tolerance;
  const bool is_exact = real.interval.lower == real.interval.upper;
  std::vector<Headline> found{
      {is_exact ? with_commas(steps) : "≈" + with_commas(as_estimate(steps)),
       steps_to(goal, "your network") +
           (is_exact ? "" : std::format(" ({})", describe_interval(real.interval)))}};
  if (real.seconds_per_step > 0 && steps > 0) {
    found.emplace_back(duration(real.seconds_per_step * static_cast<double>(steps)),
                       "of training on this machine");
  }
  return found;
}

Headline kernel_headline(const Forecast& forecast, const GoalWords& goal) {
  const std::string label = steps_to(goal, "the kernel");
  if (forecast.status == ForecastStatus::unstable) {
    return {"Unstable", std::format("for the kernel, which needs a learning rate below {:.3g}",
                                    forecast.max_learning_rate)};
  }
  if (goal.value == 0 && !forecast.curve.empty())
    return state_of(forecast.curve.back(), "the kernel");
  if (forecast.steps_to_tolerance) return {with_commas(*forecast.steps_to_tolerance), label};
  if (forecast.status == ForecastStatus::never)
    return {"Never", std::format("does the kernel's {} fall to {:g}", goal.name, goal.value)};
  return {">" + with_commas(forecast.steps_lower_bound.value_or(0)), label};
}

}  // namespace

bool is_photograph(const Problem& problem) {
  return problem.grid_rows > 1 && !problem.target_scaler;
}

std::optional<double> psnr_of(double residual, const Problem& problem) {
  if (!is_photograph(problem) || residual == 0) return std::nullopt;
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
  const GoalWords goal(settings);
  const std::optional<RealForecast>& real = forecast.real;
  const bool is_followed = real && real->method != RealMethod::linear;
  const char* whose = is_followed ? "your network" : "the kernel";
  if (const std::optional<TestPoint>& best = is_followed ? real->best : forecast.best) {
    const bool is_estimate = is_followed && (best->error > 0 || best->step > real->followed_steps);
    add_score(problem, best->residual, best->accuracy,
              std::format("of {} at its best stop ({})", whose, steps_of(best->step, !is_estimate)),
              answer);
  } else if (const Curve& curve = is_followed ? real->path : forecast.curve;
             is_photograph(problem) && !problem.has_test() && !curve.empty()) {
    add_score(problem, curve.back().residual, {},
              std::format("of {} after {}", whose, counted(curve.back().step, "step")), answer);
  }
  if (is_followed) answer.headlines.append_range(real_headlines(*real, goal));
  if (forecast.status != ForecastStatus::none && answer.headlines.size() < 3)
    answer.headlines.push_back(kernel_headline(forecast, goal));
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
