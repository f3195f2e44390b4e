#pragma once

namespace tangentia {

/// `gelu` is the exact z Φ(z), and `silu` is z sigmoid(z). At 0, the two ReLUs have the slope of
/// their negative side.
enum class Activation { relu, leaky_relu, erf, gelu, sine, tanh, sigmoid, silu };

}  // namespace tangentia
