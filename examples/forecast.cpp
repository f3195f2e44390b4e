// How long does a two-layer network without biases take to learn cos θ on the circle?

#include <cmath>
#include <numbers>
#include <print>
#include <tangentia/forecast.hpp>

int main() {
  using namespace tangentia;
  const Index points = 100;
  Matrix x(points, 2);
  Matrix y(points, 1);
  for (Index i = 0; i < points; ++i) {
    const double angle = 2 * std::numbers::pi * static_cast<double>(i) / points;
    x(i, 0) = y(i, 0) = std::cos(angle);
    x(i, 1) = std::sin(angle);
  }

  const Network network = two_layer_network({.bias = TwoLayerBias::none});
  const Forecast result = forecast(network, x, y, {.learning_rate = 0.1});
  std::println("{} steps; rates below {:g} are stable", result.steps_to_tolerance.value_or(-1),
               result.max_learning_rate);
}
