#pragma once

#include <optional>

#include "tangentia/sphere.hpp"

// The papers' theorems as numbers. Errors here are root mean squares, ‖r‖ / √n, of a target that
// is scaled down to |y| ≤ 1, under the loss Σ r² / 2n. A size that no number meets is infinite.

namespace tangentia {

/// Su and Yang's Theorem 3: at a width of `min_width`, the error after s ≤ `steps` steps is at most
/// (1 - η · rate)^s + floor.
struct Guarantee {
  double samples = 0;
  double rate = 0;   ///< c₀.
  double floor = 0;  ///< 2 c₁.
  double steps = 0;
  double min_width = 0;
  std::optional<double> forecast;  ///< The forecast's error after `steps`, on the given points.
};

/// The steps default to those of Corollary 2, ln n / -ln(1 - η c₀).
[[nodiscard]] Guarantee guarantee(double samples, double rate, double floor, double learning_rate,
                                  double delta, std::optional<double> steps = std::nullopt);

/// Where Su and Yang's Theorem 4 cuts the operator's spectrum.
struct SpectralCut {
  double eigenvalue = 0;  ///< μ, the last one kept.
  double gap = 0;         ///< γ, from there to the next.

  /// The theorem needs more points than this.
  [[nodiscard]] double min_samples(double delta) const;
  /// `error` is the sup-norm error ε of projecting the target on the kept eigenspaces.
  [[nodiscard]] Guarantee at(double samples, double error, double learning_rate, double delta,
                             std::optional<double> steps = std::nullopt) const;
};

struct BoundsOptions {
  double delta = 0.05;
  Index degree = 1;  ///< On a sphere, keep the frequencies up to this and any larger eigenvalue.
  /// Elsewhere, keep this many eigenvalues of G / n. Default: the best floor among the first 50.
  std::optional<Index> top{};
  std::optional<double> learning_rate{};  ///< Default: 1, or half the stable limit if that is less.
  std::optional<Index> steps{};
  double tolerance = 0.05;
  std::optional<Index> samples{};  ///< The theorems' n, if there are more points than are given.
  Index dense_limit = 2000;        ///< Eigenvalues are measured on at most this many points.
};

/// Says that the points are uniform on a sphere.
struct SphereData {
  Sphere sphere;
  MatrixView points;  ///< In the sphere's own dimension.
  FrequencySplit target;
};

/// For points that lie on a sphere, from the samples alone. Keeps the view.
[[nodiscard]] std::optional<SphereData> sphere_data_of(const Network& network, MatrixView x,
                                                       MatrixView y);

struct Bounds {
  Index samples = 0;
  Index width = 0;
  Index measured_points = 0;
  /// The network is Su and Yang's, with or without a Gaussian bias, and the inputs have length 1.
  bool proven = false;
  double target_scale = 1;   ///< What the target was multiplied by.
  double initial_error = 0;  ///< A floor at or above this says nothing.
  Forecast forecast;

  /// Theorem 2: how far an eigenvalue of the finite network's H may lie from the operator's.
  double eigenvalue_bound = 0;
  double eigenvalue_distance = 0;  ///< Measured; off a sphere, from those of G / n.

  /// With c₀ of Theorem 4 and the least c₁ that the forecast allows, but no floor below the
  /// tolerance.
  Guarantee theorem_3;
  SpectralCut cut;
  Index kept = 0;  ///< Distinct eigenvalues.
  /// ε, on the measured points. Unknown, and taken as 0, if they are too few for the harmonics.
  std::optional<double> approximation_error;
  Guarantee theorem_4;
  Guarantee corollary_2;  ///< Theorem 4 with ε = 0 and η = 1.
  /// On a sphere, if no eigenvalue up to the degree is zero: Corollary 2 for polynomials, at the
  /// least number of points and at the number that gives a floor of 0.1.
  struct Polynomials {
    Guarantee least;
    Guarantee useful;
  };
  std::optional<Polynomials> corollary_3;

  /// Equation 8: λ_min(H) on the measured points, and the steps to the tolerance at that rate.
  double smallest_eigenvalue = 0;
  std::optional<double> smallest_eigenvalue_steps;

  /// Basri et al.'s (14), √(2 yᵀG⁻¹y / n), which bounds the mean absolute test error.
  double generalization = 0;
  std::optional<double> generalization_by_frequency;  ///< Without the target's `rest`.
  double mean_label = 0;                              ///< The mean absolute error of predicting 0.
  std::optional<double> leave_one_out;                ///< That of the fully trained wide network.
};

/// `y` has one column.
[[nodiscard]] Bounds bounds(const Network& network, MatrixView x, MatrixView y,
                            const std::optional<SphereData>& sphere = std::nullopt,
                            const BoundsOptions& options = {}, const Execution& execution = {});

}  // namespace tangentia
