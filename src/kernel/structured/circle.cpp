#include "kernel/structured/circle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "backend/cpu/parallel.hpp"
#include "backend/cpu/vectors.hpp"
#include "kernel/structured/grid.hpp"
#include "linalg/convolution.hpp"
#include "model/encoding.hpp"

namespace tangentia {
namespace {

using std::numbers::pi;
// Points count as on the circle, or at their even steps, to within this share of the radius.
constexpr double kRounding = 32 * kEpsilon;

double radius_of(MatrixView x) { return std::hypot(x(0, 0), x(0, 1)); }

bool lies_on_circle(MatrixView x, double radius) {
  for (Index i = 0; i < x.rows(); ++i) {
    if (!(std::abs(square(x(i, 0) / radius) + square(x(i, 1) / radius) - 1) <= kRounding))
      return false;
  }
  return true;
}

bool depends_on_angle(const LimitSystem& system) {
  const MatrixView x = system.x();
  return !has_encoding(system.network()) && x.cols() == 2 && x.rows() >= kStructuredPoints &&
         lies_on_circle(x, radius_of(x));
}

bool has_running_sums(const LimitSystem& system) {
  const std::span<const KernelLayer> layers = system.layers();
  return layers.size() == 2 && layers[0].dual.form == simd::Dual::Form::relu &&
         layers[0].bias_variance == 0;
}

// In the order given, all round the circle or along one arc.
bool is_evenly_spaced(MatrixView x) {
  const auto turn = [&](Index i) {
    return std::remainder(std::atan2(x(i, 1), x(i, 0)) - std::atan2(x(0, 1), x(0, 0)), 2 * pi);
  };
  const auto steps = static_cast<double>(x.rows() - 1);
  const double last = turn(x.rows() - 1);
  const double step = (last + 2 * pi * std::round((steps * turn(1) - last) / (2 * pi))) / steps;
  for (Index i = 1; i < x.rows(); ++i) {
    if (std::abs(std::remainder(turn(i) - step * static_cast<double>(i), 2 * pi)) > kRounding)
      return false;
  }
  return true;
}

// For angles δ up to π, the kernel is E(δ) + O(δ) with u = π/2 - δ and
//   E = level + sine · sin δ + bend · u cos δ,    O = slope · u + cosine · cos δ.
// Turning one point by π leaves E and negates O.
struct Profile {
  double level;
  double sine;
  double bend;
  double slope;
  double cosine;
  double largest;
};

// Read off the kernel's values, so that its formula keeps one home.
Profile profile_of(const LimitSystem& system) {
  const double radius = radius_of(system.x());
  const double high = radius * std::numbers::sqrt3 / 2;
  const Matrix points{
      {radius, 0}, {radius / 2, high}, {0, radius}, {-radius / 2, high}, {-radius, 0}};
  const Matrix k = system.between(points.view().slice(0, 1), points, {1});
  // At δ = 0 and π/3.
  const double even[] = {(k(0, 0) + k(0, 4)) / 2 - k(0, 2), (k(0, 1) + k(0, 3)) / 2 - k(0, 2)};
  const double odd[] = {(k(0, 0) - k(0, 4)) / 2, (k(0, 1) - k(0, 3)) / 2};
  const double sine = (6 * even[1] - even[0]) / (3 * std::numbers::sqrt3 - 5);
  const double slope = (odd[0] - 2 * odd[1]) * 6 / pi;
  return {k(0, 2) - sine, sine, (even[0] + sine) * 2 / pi, slope, odd[0] - slope * pi / 2, k(0, 0)};
}

// The points are folded onto a half circle and sorted. Each term of the profile is then a sum of
// products f(ψ) g(ψ'), some of which change sign where ψ' passes ψ.
class RunningSums final : public SymmetricOperator {
 public:
  RunningSums(const Profile& profile, MatrixView x, int threads)
      : profile_(profile), threads_(threads), points_(x.rows()) {
    const double radius = radius_of(x);
    for (Index i = 0; i < x.rows(); ++i) {
      const double side = std::signbit(x(i, 0)) ? -1 : 1;
      const double cosine = side * x(i, 0) / radius;
      const double sine = side * x(i, 1) / radius;
      points_[i] = {std::atan2(sine, cosine), cosine, sine, side, i};
    }
    std::ranges::sort(points_, {}, &Point::angle);
  }

  [[nodiscard]] Index size() const override { return std::ssize(points_); }
  [[nodiscard]] double rounding_error() const override {
    return 16 * kEpsilon * profile_.largest * static_cast<double>(size());
  }

  void apply(MatrixView vectors, View<double> products) const override {
    parallel_for(vectors.rows(), threads_,
                 [&](Index i, int /*worker*/) { multiply(vectors.row(i), products.row(i)); });
  }

 private:
  struct Point {
    double angle;
    double cosine;
    double sine;
    double side;  ///< -1 if it was turned by π.
    Index row;
  };
  enum Term {
    kCos,
    kSin,
    kAngleCos,
    kAngleSin,
    kSide,
    kSideAngle,
    kOne,
    kSideCos,
    kSideSin,
    kTerms
  };
  using Sums = std::array<double, kTerms>;
  // Sums restart in each block, which keeps their rounding from growing with the points.
  static constexpr Index kBlock = 1024;

  static void add(Sums& sums, const Point& point, double value) {
    const double cosine = value * point.cosine;
    const double sine = value * point.sine;
    const double side = value * point.side;
    const Sums terms{cosine,
                     sine,
                     point.angle * cosine,
                     point.angle * sine,
                     side,
                     point.angle * side,
                     value,
                     point.side * cosine,
                     point.side * sine};
    for (int term = 0; term < kTerms; ++term) sums[term] += terms[term];
  }

  // `split` holds the sums over the points before this one, less those over the points after it.
  [[nodiscard]] double value_at(const Point& point, const Sums& all, const Sums& split) const {
    const auto [angle, cosine, sine, side, row] = point;
    const auto along = [&point](double cosines, double sines) {
      return point.cosine * cosines + point.sine * sines;
    };
    const double bend = along(pi / 2 * all[kCos] - angle * split[kCos] + split[kAngleCos],
                              pi / 2 * all[kSin] - angle * split[kSin] + split[kAngleSin]);
    const double slope = pi / 2 * all[kSide] - angle * split[kSide] + split[kSideAngle];
    return profile_.level * all[kOne] +
           profile_.sine * (sine * split[kCos] - cosine * split[kSin]) + profile_.bend * bend +
           side * (profile_.slope * slope + profile_.cosine * along(all[kSideCos], all[kSideSin]));
  }

  void multiply(std::span<const double> vector, std::span<double> product) const {
    const Index blocks = ceil_div(size(), kBlock);
    const auto end = [&](Index block) { return std::min((block + 1) * kBlock, size()); };
    detail::Storage<double> sorted(size());
    std::vector<Sums> before(blocks + 1);
    parallel_for(blocks, threads_, [&](Index block, int /*worker*/) {
      for (Index i = block * kBlock; i < end(block); ++i) sorted[i] = vector[points_[i].row];
      Sums sums{};
      for (Index i = block * kBlock; i < end(block); ++i) add(sums, points_[i], sorted[i]);
      before[block + 1] = sums;
    });
    for (Index block = 0; block < blocks; ++block) add_scaled(before[block + 1], 1, before[block]);
    const Sums all = before.back();
    parallel_for(blocks, threads_, [&](Index block, int /*worker*/) {
      Sums start;
      for (int term = 0; term < kTerms; ++term) start[term] = 2 * before[block][term] - all[term];
      Sums own{};
      for (Index i = block * kBlock; i < end(block); ++i) {
        add(own, points_[i], 2 * sorted[i]);
        Sums split;
        for (int term = 0; term < kTerms; ++term) split[term] = start[term] + own[term];
        sorted[i] = value_at(points_[i], all, split);
      }
      for (Index i = block * kBlock; i < end(block); ++i) product[points_[i].row] = sorted[i];
    });
  }

  Profile profile_;
  int threads_;
  std::vector<Point> points_;
};

}  // namespace

bool is_structured_circle(const LimitSystem& system) {
  return depends_on_angle(system) && (has_running_sums(system) || is_evenly_spaced(system.x()));
}

std::unique_ptr<SymmetricOperator> circle_gram(const LimitSystem& system,
                                               const Execution& execution) {
  const MatrixView x = system.x();
  if (has_running_sums(system))
    return std::make_unique<RunningSums>(profile_of(system), x, execution.threads);
  const Matrix row = system.between(x.slice(0, 1), x, {execution.threads});
  const CyclicConvolution convolution(1, x.rows());
  return convolution_operator(convolution, convolution.transform_kernel([&](Index /*i*/, Index j) {
    return row(0, std::abs(j));
  }),
                              execution.threads);
}

CrossProducts circle_cross(const LimitSystem& system, MatrixView test_x,
                           const Execution& execution) {
  const MatrixView x = system.x();
  if (!depends_on_angle(system) || !has_running_sums(system) ||
      !lies_on_circle(test_x, radius_of(x)))
    return {};
  // The test points join the others, with coefficients of zero.
  const auto both = std::make_shared<const RunningSums>(
      profile_of(system), stacked(Matrix(x), Matrix(test_x)), execution.threads);
  return [both](MatrixView coefficients) {
    Matrix outputs = Matrix::uninitialized(coefficients.rows(), both->size() - coefficients.cols());
    Matrix vector(1, both->size());
    Matrix product(1, both->size());
    for (Index i = 0; i < coefficients.rows(); ++i) {
      std::ranges::copy(coefficients.row(i), vector.data());
      both->apply(vector, product.view());
      std::ranges::copy(product.row(0).last(outputs.cols()), outputs.row(i).begin());
    }
    return outputs;
  };
}

}  // namespace tangentia
