#pragma once

#include "real/outlook.hpp"

namespace tangentia {

enum class Wanted { everything, best_stop, goal };

/// What is trained: one of our networks on its points, or else a user's own model.
struct Subject {
  const Network* network = nullptr;
  MatrixView x{};
  const DifferentiableModel* model = nullptr;
};

/// Follows the real network of a kernel's forecast, and puts what it finds into that forecast. It
/// keeps references to the subject's parts, the views and the forecast.
class RealRun {
 public:
  RealRun(const Subject& subject, MatrixView y, const ForecastOptions& options, Wanted wanted,
          Forecast& forecast, const Execution& execution);
  RealRun(const RealRun&) = delete;
  RealRun& operator=(const RealRun&) = delete;
  ~RealRun() = default;

  /// Sets `real`, after spending up to so much more effort, or reaching the step `pause`.
  void advance(double effort, double pause = HUGE_VAL);
  /// Whether more effort would take it further.
  [[nodiscard]] bool is_paused() const { return follower_.has_value(); }
  /// About what it takes to get from where it is to this step.
  [[nodiscard]] double effort_to(double step) const;
  /// That it holds while it is paused.
  [[nodiscard]] double bytes() const { return bytes_; }
  /// Frees those, for good.
  void stop();

  void add_repeats();
  void add_trust();

 private:
  [[nodiscard]] const LinearCurve* linear() const { return linear_ ? &*linear_ : nullptr; }

  void estimate_costs(const Network& network);

  Subject subject_;
  MatrixView y_;
  ForecastOptions options_;
  Forecast& forecast_;
  Execution execution_;
  std::optional<LinearCurve> linear_;
  Purpose purpose_;
  double bytes_ = 0;
  double step_cost_ = 0;
  double start_cost_ = 0;
  std::unique_ptr<DifferentiableModel> model_;
  std::optional<Follower> follower_;
};

/// The targets must fit the model's training and test points.
void check_model_target(const DifferentiableModel& model, MatrixView y, MatrixView test_y);

/// Empty if the real network can be followed.
std::string reason_not_to_follow(const Subject& subject, MatrixView y,
                                 const ForecastOptions& options);

/// What stands for the kernel's answer under Adam, which has none. It checks the arguments.
Forecast forecast_without_kernel(const Subject& subject, MatrixView y,
                                 const ForecastOptions& options);

/// Adds `real` and `trust` to the kernel's forecast for the same arguments, or the reason why
/// there are none. If it is cancelled, the forecast says so and keeps what was found.
void add_real(const Subject& subject, MatrixView y, const ForecastOptions& options,
              Forecast& forecast, const Execution& execution);

}  // namespace tangentia
