#pragma once

#include <map>

#include "dynamics/decay.hpp"
#include "linalg/lanczos.hpp"
#include "tangentia/forecast.hpp"
#include "tangentia/system.hpp"

namespace tangentia {

/// Errors are estimated as the change from this share of the basis.
inline constexpr double kShorterBasis = 0.8;

/// The points on which a forecast follows the function.
struct FollowedPoints {
  CrossProducts cross;
  Matrix initial;          ///< The outputs there before training.
  double target_norm = 0;  ///< Of the training target, by which the Lanczos starts were divided.
  Index training_points = 0;
  Index batch = 1;         ///< So many steps' outputs are found at once.
  Matrix along_weights{};  ///< J w₀ there, under weight decay.
};

/// The norm that the training target would have on as many points as are followed.
double output_unit(const FollowedPoints& followed);
double distance(const Matrix& a, MatrixView b);

using TestPoints = std::map<Index, TestPoint>;

/// The best stop among points that begin at step 0.
TestPoints::const_iterator best_of(const TestPoints& points, const ForecastOptions& options);

/// The bytes that each step of a batch takes.
double step_bytes(const FollowedPoints& followed);

/// After s steps the function has moved by K(·, X) a, with a = response(G, s) r₀, which lies in the
/// Krylov space of the forecast itself. Fills in the test curve, the best stop and the snapshots,
/// and returns whether they meet the accuracy as far as the training curve does.
bool read_generalization(const Lanczos& lanczos, const Dynamics& dynamics,
                         const FollowedPoints& followed, const ForecastOptions& options,
                         Forecast& result);

}  // namespace tangentia
