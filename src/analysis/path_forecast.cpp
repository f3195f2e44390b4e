#include "analysis/path_forecast.hpp"

#include <ranges>

#include "analysis/noise_spectrum.hpp"
#include "analysis/outputs.hpp"
#include "analysis/path_generalization.hpp"
#include "analysis/softmax_path.hpp"
#include "analysis/spectral_path.hpp"
#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "dynamics/batch_choices.hpp"
#include "dynamics/bracket.hpp"
#include "dynamics/noise_energy.hpp"
#include "dynamics/schedule.hpp"

namespace tangentia {
namespace {

// A norm converges slowly at late steps, so its error is this many times its last change.
constexpr double kChangeFactor = 3;
// The steps for the other batch sizes must agree to this share between the two bases.
constexpr double kChoiceAgreement = 0.02;
// Copies of the coefficients that the cross-entropy's steps take.
constexpr double kSoftmaxCopies = 20;

Matrix path_starts(const PathProblem& problem, const ForecastOptions& options) {
  if (options.loss == Loss::cross_entropy) return {};
  const bool coupled = problem.system.rows_per_point() > 1;
  Matrix residuals = as_vectors(problem.residual, coupled);
  if (options.weight_decay == 0) return residuals;
  const Matrix along = as_vectors(problem.along_weights, coupled);
  Matrix starts(2 * residuals.rows(), residuals.cols());
  for (Index i = 0; i < residuals.rows(); ++i) {
    std::ranges::copy(residuals.row(i), starts.row(2 * i).begin());
    add_scaled(starts.row(2 * i + 1), 1 / norm(problem.y), along.row(i));
  }
  return starts;
}

class PathForecaster {
 public:
  PathForecaster(const PathProblem& problem, const SymmetricOperator& gram, double memory,
                 const FollowedPoints* followed, const ForecastOptions& options,
                 const Execution& execution)
      : problem_(problem),
        gram_(gram),
        followed_(followed),
        options_(options),
        execution_(execution),
        batches_(problem.y, options.batch_size, options.loss),
        points_(static_cast<double>(problem.y.rows())),
        lanczos_(gram, path_starts(problem, options),
                 memory - (options.batch_size > 0 ? noise_spectrum_bytes(gram.size()) : 0),
                 execution.threads, options.weight_decay > 0 ? 2 : 1) {}

  std::optional<Forecast> run(bool may_give_up) {
    set_rates();
    const auto last_rise = std::min(options_.warmup, path_steps(options_).back()) - 1;
    const double peak =
        result_.learning_rate *
        RateSchedule(options_).share(static_cast<double>(std::max<Index>(last_rise, 0)));
    if (options_.loss == Loss::cross_entropy) {
      follow_softmax();
    } else if (peak < result_.max_learning_rate * (1 - kStabilityMargin)) {
      follow_spectrum();
      if (may_give_up && result_.limit == ForecastLimit::rounding) return std::nullopt;
    } else {
      result_.status = ForecastStatus::unstable;
    }
    if (options_.batch_size > 0 && options_.loss != Loss::cross_entropy && options_.tolerance > 0)
      choose_batches();
    return result_;
  }

 private:
  void set_rates() {
    while (!lanczos_.top_converged()) {
      if (!keep_going(execution_, "forecast", 0)) throw Cancelled();
      lanczos_.step();
    }
    require_learnable(lanczos_.top_eigenvalue());
    const double momentum = options_.momentum;
    spectrum_.top = result_.top_eigenvalue = lanczos_.top_eigenvalue() / points_;
    result_.floor = problem_.floor;
    result_.epoch_steps = batches_.count();
    if (options_.batch_size > 0) {
      spectrum_ = noise_spectrum(problem_.system, gram_, lanczos_.top_eigenvalue(), execution_);
      const double critical =
          1 + spectrum_.longest / spectrum_.top * (1 + momentum) / (1 - momentum);
      result_.critical_batch_size = std::llround(std::min(critical, points_));
    }
    // The softmax's curvature is at most half of a square's.
    const double flatter = options_.loss == Loss::cross_entropy ? 2 : 1;
    result_.max_learning_rate =
        flatter * stable_limit(spectrum_, batches_, momentum, flatter * options_.weight_decay);
    result_.learning_rate = options_.learning_rate.value_or(
        default_rate({spectrum_.top, spectrum_.longest, problem_.fitted_top}, batches_, momentum,
                     options_.weight_decay));
    options_.learning_rate = result_.learning_rate;
  }

  void follow_softmax() {
    Matrix initial(problem_.y);
    add_scaled(initial.values(), -norm(problem_.y), problem_.residual.values());
    result_.products = lanczos_.products();
    const MeanPath path = softmax_path(
        {gram_, lanczos_.top_eigenvalue(), problem_.y, initial, problem_.along_weights}, options_,
        followed_ != nullptr, result_, execution_);
    result_.path = path.points;
    read_path(options_, result_);
    if (followed_ != nullptr)
      unless_cancelled(result_, [&] {
        read_path_generalization(path, nullptr, {}, *followed_, options_, result_);
      });
  }

  void follow_spectrum() {
    for (ForecastLimit cut_short = ForecastLimit::none;; cut_short = extend()) {
      MeanPath whole = path_within(1);
      whole.unit = norm(problem_.y);
      const MeanPath shorter = lanczos_.finished() ? whole : path_within(kShorterBasis);
      const ForecastLimit unresolved = resolve(whole, shorter);
      const bool is_last = cut_short != ForecastLimit::none || lanczos_.finished();
      if (unresolved == ForecastLimit::products && !is_last) continue;
      result_.limit = unresolved == ForecastLimit::products ? cut_short : unresolved;
      const Vector noise =
          batches_.is_full() ? Vector() : noise_energy(spectrum_, batches_, whole, options_);
      result_.path = whole.points;
      for (auto&& [point, energy] : std::views::zip(result_.path, noise)) add_noise(point, energy);
      if (!std::isfinite(result_.path.back().residual)) {
        result_.path.clear();
        result_.status = ForecastStatus::unstable;
        return;
      }
      read_path(options_, result_);
      bool holds = true;
      if (cut_short == ForecastLimit::cancelled) result_.limit = cut_short;
      if (followed_ != nullptr)
        unless_cancelled(result_, [&] {
          holds = read_path_generalization(whole, &shorter, noise, *followed_, options_, result_);
        });
      if (!holds && cut_short != ForecastLimit::none) result_.limit = cut_short;
      if (holds || is_last) return;
    }
  }

  [[nodiscard]] MeanPath path_within(double share) const {
    return spectral_path(
        {lanczos_, share}, options_, batches_.mean_weight() / points_, [&](double part) {
          const double rate = part * result_.learning_rate;
          return rate * shuffling_gain(spectrum_, batches_, rate, options_.momentum);
        });
  }

  // Sets the errors, and cuts the path where they pass the accuracy. Returns why it was cut.
  ForecastLimit resolve(MeanPath& path, const MeanPath& shorter) {
    const RateSchedule schedule(options_);
    const double drift = result_.learning_rate * batches_.mean_weight() / points_ *
                         lanczos_.noise() / (1 - options_.momentum);
    double accumulated = 0;
    for (std::size_t i = 1; i < path.points.size(); ++i) {
      CurvePoint& point = path.points[i];
      const CurvePoint& before = path.points[i - 1];
      const double time = schedule.elapsed(static_cast<double>(point.step));
      accumulated += before.residual * (time - schedule.elapsed(static_cast<double>(before.step)));
      const double rounding =
          drift * accumulated * std::min(coherence_of(gram_) + drift * time, 1.0);
      point.error =
          rounding + kChangeFactor * std::abs(point.residual - shorter.points[i].residual);
      if (point.error <= options_.accuracy) continue;
      done_ = std::pow(
          static_cast<double>(point.step) / static_cast<double>(path.points.back().step), 0.25);
      path.points.resize(i);
      return rounding > options_.accuracy / 2 ? ForecastLimit::rounding : ForecastLimit::products;
    }
    return ForecastLimit::none;
  }

  ForecastLimit extend() {
    const Index wanted = lanczos_.products() * 4 / 3 + 4;
    while (lanczos_.products() < wanted && !lanczos_.finished()) {
      if (lanczos_.products() >= options_.max_products) return ForecastLimit::products;
      if (lanczos_.is_full()) return ForecastLimit::memory;
      if (!keep_going(execution_, "forecast", done_)) return ForecastLimit::cancelled;
      lanczos_.step();
    }
    return ForecastLimit::none;
  }

  // The basis must resolve the tolerance, which the full batch must reach within the budget.
  void choose_batches() {
    const Dynamics fastest{1.8 / lanczos_.top_eigenvalue() * (1 + options_.momentum),
                           options_.momentum};
    const auto measure_within = [&](double share) {
      const Lanczos::Functions functions(lanczos_, share);
      return QuadratureRule{functions.nodes(),
                            functions.weights(0, 0, options_.weight_decay > 0 ? 2 : 1)};
    };
    const auto steps_under = [&](const QuadratureRule& measure) {
      return static_cast<double>(
          Decay(measure, fastest).first_step_below(options_.tolerance).value_or(kMaxSteps));
    };
    if (result_.limit == ForecastLimit::cancelled) return;
    for (;;) {
      const QuadratureRule measure = measure_within(1);
      const double steps = steps_under(measure);
      if (steps > static_cast<double>(std::max(options_.steps, ForecastOptions{}.steps))) return;
      if (std::abs(steps_under(measure_within(kShorterBasis)) - steps) <=
          kChoiceAgreement * steps) {
        result_.batch_sizes = batch_choices(spectrum_, measure, problem_.y, options_);
        return;
      }
      const ForecastLimit cut_short = extend();
      if (cut_short == ForecastLimit::cancelled) result_.limit = cut_short;
      if (cut_short != ForecastLimit::none) return;
    }
  }

  const PathProblem& problem_;
  const SymmetricOperator& gram_;
  const FollowedPoints* followed_;
  ForecastOptions options_;
  const Execution& execution_;
  Batches batches_;
  double points_;
  Lanczos lanczos_;
  NoiseSpectrum spectrum_;
  Forecast result_;
  double done_ = 0;
};

}  // namespace

double path_bytes(const PathProblem& problem, const ForecastOptions& options, bool follows) {
  const Index size = problem.system.size();
  const double noise = options.batch_size > 0 ? noise_spectrum_bytes(size) : 0;
  if (options.loss != Loss::cross_entropy) {
    const Index starts = problem.y.cols() / problem.system.rows_per_point();
    return noise + Lanczos::least_bytes(size, (options.weight_decay > 0 ? 2 : 1) * starts);
  }
  const double kept = follows ? static_cast<double>(path_steps(options).size()) : 0;
  return noise + Lanczos::least_bytes(size, 0) +
         8 * static_cast<double>(problem.residual.size()) * (kSoftmaxCopies + kept);
}

std::optional<Forecast> path_forecast(const PathProblem& problem, const SymmetricOperator& gram,
                                      double memory, const FollowedPoints* followed,
                                      bool may_give_up, const ForecastOptions& options,
                                      const Execution& execution) {
  return PathForecaster(problem, gram, memory, followed, options, execution).run(may_give_up);
}

}  // namespace tangentia
