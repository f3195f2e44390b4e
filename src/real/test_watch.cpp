#include "real/test_watch.hpp"

namespace tangentia {
namespace {

// Tests lie this factor of their step apart.
constexpr double kTestFactor = 1.06;
// Beyond a few gradients, they take at most this share of the effort that is spent. A tuning spends
// that better on steps.
constexpr double kFreeGradients = 8;
constexpr double kTestShare = 0.25;
constexpr double kTuningTestShare = 0.05;
// The best stop stands once the steps have grown by this factor without a better one.
constexpr double kPatience = 4;
// A network is memorising once its residual is this share of its best test residual.
constexpr double kMemorising = 0.5;

}  // namespace

TestWatch::TestWatch(const ForecastOptions& options, bool is_tuning, Index points,
                     double whole_cost)
    : options_(options),
      is_tuning_(is_tuning),
      whole_cost_(whole_cost),
      cost_(whole_cost * static_cast<double>(options.test_y.rows()) / static_cast<double>(points)) {
}

bool TestWatch::is_due(double step, double spent) const {
  return step == 0 ||
         (step >= kTestFactor * last_step_ &&
          cost_ * count_ <= (is_tuning_ ? kTuningTestShare : kTestShare) * spent + kFreeGradients);
}

double TestWatch::see(double step, Trainee& trainee, const Objective* whole, Course& course) {
  const MatrixView y = options_.test_y;
  if (y.rows() == 0 && (!is_tuning_ || whole == nullptr)) return 0;
  Objective own(options_.loss, Matrix(y), Matrix(y.rows(), y.cols()));
  if (y.rows() > 0) own.differentiate(0, trainee.test_outputs().view());
  const Fit fit = y.rows() > 0 ? own.fit() : whole->fit();
  if (!std::isfinite(fit.residual + fit.loss)) return cost_;
  course.tested.push_back({step, fit.residual, fit.accuracy, fit.loss});
  last_step_ = step;
  if (++count_ > 1 && fit.residual >= best_.residual - options_.accuracy / 10) return cost_;
  best_ = course.tested.back();
  if (!is_tuning_) return cost_;
  course.predicted = {std::llround(step), fit.residual, 0, fit.accuracy};
  course.predictions = (whole != nullptr ? *whole : trainee.whole()).predictions();
  if (y.rows() > 0) course.predictions = stacked(course.predictions, own.predictions());
  return cost_ + (whole != nullptr ? 0 : whole_cost_);
}

bool TestWatch::has_best(double step) const { return step >= kPatience * best_.step; }

bool TestWatch::is_memorising(double residual) const {
  return residual < kMemorising * best_.residual;
}

}  // namespace tangentia
