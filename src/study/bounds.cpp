#include "tangentia/bounds.hpp"

#include <algorithm>
#include <numeric>

#include "backend/cpu/vectors.hpp"
#include "core/require.hpp"
#include "dynamics/rule.hpp"

#include "backend/cpu/dense.hpp"
#include "model/sized_layers.hpp"

namespace tangentia {
namespace {

constexpr Index kHorizon = 1'000'000;
constexpr Index kCutsTried = 50;
// Eigenvalues are out of order only between near frequencies.
constexpr Index kSpareFrequencies = 64;

double resolution(const Vector& values) { return 64 * kEpsilon * values[0]; }

bool is_proven(const Network& network, MatrixView x) {
  const std::vector<SizedLayer> layers = size_layers(network, x.cols(), 1);
  const auto is_standard = [](const SizedParameters& p) {
    return p.multiplier == 1 && p.std == 1 && p.trained && p.distribution == Distribution::normal;
  };
  return layers.size() == 2 && network.activation == Activation::relu &&
         network.encoding.kind == Encoding::Kind::none && network.paired &&
         network.start == Start::zero && layers[0].outputs % 2 == 0 &&
         is_standard(layers[0].weights) &&
         (layers[0].bias.multiplier == 0 || is_standard(layers[0].bias)) && !layers[1].trained() &&
         std::abs(layers[1].weights.variance() * static_cast<double>(layers[1].inputs) - 1) <
             1e-9 &&
         lies_on_sphere(x) && std::abs(norm(x.row(0)) - 1) < 1e-3;
}

// The first `count` of the operator's eigenvalues, sorted and with their repeats.
Vector sorted_eigenvalues(const Network& network, const Sphere& sphere, Index count) {
  SphereSpectrum spectrum = sphere_spectrum(network, sphere, count + 2);
  std::ranges::stable_sort(spectrum, std::greater{}, &SphereEigenvalue::value);
  Vector values;
  for (const SphereEigenvalue& eigenvalue : spectrum) {
    const double repeats = std::min(eigenvalue.multiplicity.to_double(),
                                    static_cast<double>(count - std::ssize(values)));
    values.insert(values.end(), static_cast<std::size_t>(repeats), eigenvalue.value.to_double());
  }
  return values;
}

class Evaluation {
 public:
  Evaluation(const Network& network, MatrixView x, MatrixView y, const BoundsOptions& options,
             const Execution& execution)
      : network_(network),
        x_(x),
        y_(y),
        options_(options),
        execution_(execution),
        result_{.samples = options.samples.value_or(x.rows()),
                .width = network.layers.at(0).width,
                .measured_points = std::min(x.rows(), options.dense_limit),
                .proven = is_proven(network, x)},
        samples_(static_cast<double>(result_.samples)),
        points_(static_cast<double>(result_.measured_points)) {
    // The theorems need the initial output to be zero.
    network_.start = Start::zero;
    result_.target_scale = 1 / std::max(1.0, largest_size(y_.values()));
    scale(y_.values(), result_.target_scale);
    result_.initial_error = norm(y_) / std::sqrt(x.rows());
    gram_ = dense_eigenpairs(gram_matrix(network, measured(x), {}, execution),
                             result_.measured_points, execution.threads);
    scale(gram_.values, 1 / points_);
    require_learnable(gram_.values[0]);
    rate_ = options.learning_rate.value_or(std::min(1.0, 1 / gram_.values[0]));
  }

  Bounds run(const std::optional<SphereData>& sphere) && {
    if (sphere) {
      cut_on_sphere(*sphere);
    } else {
      cut_on_data();
    }
    const std::optional<double> steps = options_.steps;
    result_.theorem_4 = result_.cut.at(samples_, result_.approximation_error.value_or(0), rate_,
                                       options_.delta, steps);
    result_.corollary_2 = result_.cut.at(samples_, 0, 1, options_.delta);
    compare_with_forecast();
    measure_finite_network(
        sphere ? sorted_eigenvalues(network_, sphere->sphere, result_.measured_points)
               : gram_.values);
    generalize();
    if (sphere) generalize_by_frequency(*sphere);
    return std::move(result_);
  }

 private:
  [[nodiscard]] MatrixView measured(MatrixView rows) const {
    return rows.slice(0, result_.measured_points);
  }
  [[nodiscard]] Vector labels() const { return {y_.data(), y_.data() + result_.measured_points}; }

  void cut_on_data() {
    const Index most = result_.measured_points - 1;
    if (options_.top) require_within(*options_.top, 1, most, "the number of eigenvalues to keep");
    Vector rest = labels();
    double best = HUGE_VAL;
    for (Index kept = 1; kept <= options_.top.value_or(std::min(most, kCutsTried)); ++kept) {
      orthogonalize(gram_.vectors.view().slice(kept - 1, 1), rest);
      const SpectralCut cut{gram_.values[kept - 1], gram_.values[kept - 1] - gram_.values[kept]};
      const double floor = cut.at(samples_, largest_size(rest), rate_, options_.delta).floor;
      if (floor > best && !options_.top) continue;
      best = floor;
      result_.cut = cut;
      result_.kept = kept;
      result_.approximation_error = largest_size(rest);
    }
  }

  void cut_on_sphere(const SphereData& data) {
    const SphereSpectrum spectrum =
        sphere_spectrum(network_, data.sphere, options_.degree + kSpareFrequencies);
    Wide last = spectrum[0].value;
    bool has_zero = false;
    for (const SphereEigenvalue& eigenvalue : std::span(spectrum).first(options_.degree + 1)) {
      has_zero |= eigenvalue.value == 0;
      if (eigenvalue.value > 0) last = std::min(last, eigenvalue.value);
    }
    Wide next = 0;
    for (const SphereEigenvalue& eigenvalue : spectrum) {
      result_.kept += eigenvalue.value >= last;
      if (eigenvalue.value < last) next = std::max(next, eigenvalue.value);
    }
    result_.cut = {last.to_double(), last.to_double() - next.to_double()};
    result_.approximation_error = projection_error(measured(data.points), spectrum, last);
    if (has_zero) return;
    // The floor is √2 at the least number of points, and falls as the root of that number.
    const double least = result_.cut.min_samples(options_.delta);
    result_.corollary_3 = {result_.cut.at(least, 0, 1, options_.delta),
                           result_.cut.at(200 * least, 0, 1, options_.delta)};
  }

  [[nodiscard]] std::optional<double> projection_error(MatrixView points,
                                                       const SphereSpectrum& spectrum,
                                                       Wide last) const {
    std::vector<Index> kept;
    Index highest = 0;
    Wide first = 0;
    for (Index k = 0; k < std::ssize(spectrum); first = first + spectrum[k++].multiplicity) {
      if (spectrum[k].value < last) continue;
      if ((first + spectrum[k].multiplicity) * 2 > points_) return std::nullopt;
      highest = k;
      for (Index j = 0; spectrum[k].multiplicity > static_cast<double>(j); ++j) {
        kept.push_back(static_cast<Index>(first.to_double()) + j);
      }
    }
    Matrix basis = select_rows(transposed(harmonics(points, highest)), kept);
    Vector rest = labels();
    orthogonalize(independent_rows(basis.view()), rest);
    return largest_size(rest) > 1e-10 * result_.initial_error ? largest_size(rest) : 0;
  }

  void compare_with_forecast() {
    const Guarantee& four = result_.theorem_4;
    ForecastOptions settings{
        .learning_rate = rate_, .steps = kHorizon, .tolerance = options_.tolerance, .trust = false};
    for (Index step = 0; step <= kHorizon; step += 1 + step / 100) settings.at.push_back(step);
    const auto last = static_cast<Index>(std::min<double>(four.steps, kHorizon + 1));
    if (last <= kHorizon) settings.at.insert(std::ranges::upper_bound(settings.at, last), last);
    result_.forecast = forecast(network_, x_, y_, settings, execution_);
    if (result_.forecast.limit == ForecastLimit::cancelled) throw Cancelled();
    require(result_.forecast.status != ForecastStatus::unstable, "the learning rate ", rate_,
            " is unstable, so no theorem applies; it must be below ",
            result_.forecast.max_learning_rate);

    // The curve falls, so each of its points bounds it up to the next.
    const Curve& curve = result_.forecast.curve;
    double c1 = component_tolerance(options_.tolerance) * result_.initial_error / 2;
    std::optional<double> at_last;
    for (std::size_t i = 0; i < curve.size(); ++i) {
      const double until =
          i + 1 < curve.size() ? static_cast<double>(curve[i + 1].step - 1) : HUGE_VAL;
      c1 = std::max(c1, (curve[i].residual + curve[i].error) * result_.initial_error -
                            std::pow(std::max(1 - rate_ * four.rate, 0.0), until));
      if (curve[i].step == last) at_last = curve[i].residual * result_.initial_error;
    }
    result_.theorem_3 = guarantee(samples_, four.rate, 2 * c1, rate_, options_.delta, four.steps);
    result_.theorem_3.forecast = result_.theorem_4.forecast = at_last;
    if (rate_ == 1 && !options_.steps) result_.corollary_2.forecast = at_last;
  }

  void measure_finite_network(const Vector& expected) {
    Vector values = dense_eigenvalues(
        gram_matrix(network_, measured(x_), {KernelKind::finite}, execution_), execution_.threads);
    scale(values, 1 / points_);
    if (values.back() > resolution(values)) result_.smallest_eigenvalue = values.back();
    if (const auto steps = steps_to_shrink(result_.smallest_eigenvalue, rate_,
                                           component_tolerance(options_.tolerance))) {
      result_.smallest_eigenvalue_steps = steps->to_double();
    }
    add_scaled(values, -1, expected);
    result_.eigenvalue_distance = largest_size(values);
    result_.eigenvalue_bound = std::sqrt(std::log(4 * square(samples_) / options_.delta) /
                                         static_cast<double>(result_.width)) +
                               std::sqrt(8 * std::log(4 / options_.delta) / samples_);
  }

  void generalize() {
    const Vector y = labels();
    Vector solution(y.size());  // Of (G / n) a = y.
    Vector diagonal(y.size());  // Of the inverse.
    Vector unlearned = y;
    for (Index j = 0; j < std::ssize(y) && gram_.values[j] > resolution(gram_.values); ++j) {
      const auto vector = gram_.vectors.row(j);
      add_scaled(solution, dot(vector, y) / gram_.values[j], vector);
      add_scaled(unlearned, -dot(vector, y), vector);
      for (std::size_t i = 0; i < y.size(); ++i) diagonal[i] += square(vector[i]) / gram_.values[j];
    }
    result_.generalization =
        norm(unlearned) > 1e-6 * norm(y) ? HUGE_VAL : std::sqrt(2 * dot(y, solution)) / points_;
    double left_out = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
      result_.mean_label += std::abs(y[i]) / points_;
      left_out += std::abs(solution[i] / diagonal[i]) / points_;
    }
    if (gram_.values.back() > resolution(gram_.values)) result_.leave_one_out = left_out;
  }

  void generalize_by_frequency(const SphereData& data) {
    Wide sum = 0;
    for (const FrequencyForecast& row : forecast_frequencies(
             network_, data.sphere, data.target, std::nullopt, {.learning_rate = rate_})) {
      if (row.share == 0) continue;
      if (row.eigenvalue.value <= 0) {
        result_.generalization_by_frequency = HUGE_VAL;
        return;
      }
      sum = sum + Wide(row.share) / row.eigenvalue.value;
    }
    result_.generalization_by_frequency =
        (sum * (2 / samples_)).sqrt().to_double() * result_.initial_error;
  }

  Network network_;
  MatrixView x_;
  Matrix y_;
  const BoundsOptions& options_;
  const Execution& execution_;
  Bounds result_;
  double samples_;
  double points_;
  DenseEigenpairs gram_;  ///< Of G / n on the measured points.
  double rate_ = 1;
};

}  // namespace

std::optional<SphereData> sphere_data_of(const Network& network, MatrixView x, MatrixView y) {
  if (x.rows() < 2 || !lies_on_sphere(x) || !has_sphere_spectrum(network, {})) return std::nullopt;
  return SphereData{{x.cols(), norm(x) / std::sqrt(x.rows())}, x, split_samples(x, y)};
}

Bounds bounds(const Network& network, MatrixView x, MatrixView y,
              const std::optional<SphereData>& sphere, const BoundsOptions& options,
              const Execution& execution) {
  require_data(x, "the input");
  require_target(y, x.rows());
  require(x.rows() > 1, "the theorems need at least two points");
  require(y.cols() == 1, "the theorems are for one output, but the target has ", y.cols());
  require(!sphere || sphere->points.rows() == x.rows(),
          "the sphere's points must match the inputs");
  require_within(options.degree, 0, kMaxFrequency - kSpareFrequencies, "the degree");
  require_within(options.dense_limit, 2, 32'000, "the dense limit");
  require_within(options.samples.value_or(x.rows()), x.rows(), kMaxSteps, "the number of samples");
  check_descent(options.learning_rate, options.steps.value_or(0), options.tolerance);
  return Evaluation(network, x, y, options, execution).run(sphere);
}

}  // namespace tangentia
