#pragma once

#include <map>

#include "tangentia/learning_curve.hpp"
#include "tangentia/predict.hpp"

namespace tangentia {

/// The theory takes a sample's harmonics to be independent. In few dimensions the gaps between
/// random points break that, and can double the residual. This corrects it by direct fits, at sizes
/// that are powers of two. It keeps references to its arguments.
class SphereFits {
 public:
  struct Problem {
    const Network& network;
    const Sphere& sphere;
    const SphereFunction& target;
    double energy;
    double noise;
    PredictOptions fit;
  };

  SphereFits(const Problem& problem, std::function<double(Index)> theory,
             const Execution& execution)
      : problem_(problem), theory_(std::move(theory)), execution_(execution) {}

  SizePoint at(Index size);

 private:
  /// In the logarithm of the residual.
  struct Correction {
    double shift = 0;
    double error = 0;
  };
  Correction measured(Index size);

  Problem problem_;
  std::function<double(Index)> theory_;
  const Execution& execution_;
  std::map<Index, Correction> known_;
};

}  // namespace tangentia
