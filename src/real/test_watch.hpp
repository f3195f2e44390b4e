#pragma once

#include "real/course.hpp"
#include "tangentia/forecast.hpp"
#include "train/trainee.hpp"

namespace tangentia {

/// Tests a run now and then, and keeps track of its best stop. Costs are in gradients.
class TestWatch {
 public:
  /// A tuning keeps the predictions, and without test points is tested on the training points.
  /// `whole_cost` is that of evaluating those. It keeps a reference to the options.
  TestWatch(const ForecastOptions& options, bool is_tuning, Index points, double whole_cost);

  [[nodiscard]] bool is_due(double step, double spent) const;
  /// Adds a test to the course, and returns its cost. `whole` has all training points, if they were
  /// looked at in this step.
  double see(double step, Trainee& trainee, const Objective* whole, Course& course);

  /// Whether a better stop has become unlikely.
  [[nodiscard]] bool has_best(double step) const;
  /// A test residual can rest on a plateau, but not once the training residual is far below it.
  [[nodiscard]] bool is_memorising(double residual) const;

 private:
  const ForecastOptions& options_;
  bool is_tuning_;
  double whole_cost_;
  double cost_;
  double count_ = 0;
  double last_step_ = 0;
  Course::Tested best_;
};

}  // namespace tangentia
