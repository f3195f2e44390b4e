#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <numbers>

#include "backend/cpu/dense.hpp"
#include "backend/cpu/vectors.hpp"
#include "plain_trainer.hpp"
#include "support.hpp"
#include "tangentia/model.hpp"
#include "tangentia/sphere.hpp"

namespace tangentia::test {
namespace {

using enum Activation;
constexpr Activation kActivations[] = {leaky_relu, erf, gelu, sine, tanh, sigmoid, silu};

Network with(Network network, Activation activation) {
  network.activation = activation;
  network.leak = 0.2;
  return network;
}

// The mean of f(z) for a standard normal z, with a panel's edge at the one kink.
double normal_mean(const std::function<double(double)>& f, double kink) {
  double sum = 0;
  for (int panel = -12; panel < 12; ++panel) {
    const double first = kink - std::round(kink) + panel;
    sum += boost::math::quadrature::gauss<double, 15>::integrate(
        [&](double z) { return f(z) * std::exp(-z * z / 2); }, first, first + 1);
  }
  return sum / std::sqrt(2 * std::numbers::pi);
}

// With one layer and no bias, on the points (a, 0) and (b, c), the kernels are two double
// integrals.
TEST(Activations, KernelsMatchQuadrature) {
  for (const Activation activation : kActivations) {
    const Network network =
        with(ntk_network({.depth = 1, .weight_std = std::sqrt(2), .bias_std = 0}), activation);
    for (const auto& [a, b, c] :
         {std::array{1.0, 0.3, 0.8}, {2.0, -1.5, 0.9}, {1e-5, 2e-5, 1e-5}}) {
      const auto mean_of = [&, a = a, b = b, c = c](auto part) {
        return normal_mean(
            [&](double u) {
              return plain_activation(network, a * u).*part *
                     normal_mean(
                         [&](double v) { return plain_activation(network, b * u + c * v).*part; },
                         -b * u / c);
            },
            0);
      };
      const double nngp = 2 * mean_of(&std::pair<double, double>::first);
      const double ntk = nngp + 2 * a * b * mean_of(&std::pair<double, double>::second);
      const Matrix x{{a, 0}, {b, c}};
      EXPECT_NEAR(gram_matrix(network, x, {KernelKind::nngp})(0, 1), nngp, 1e-10 * std::abs(nngp))
          << int(activation);
      EXPECT_NEAR(gram_matrix(network, x)(0, 1), ntk, 1e-10 * std::abs(ntk)) << int(activation);
    }
  }
}

TEST(Activations, TanhHasItsDiagonal) {
  const Network network = with(ntk_network({.depth = 1, .weight_std = 1, .bias_std = 0}), tanh);
  EXPECT_NEAR(gram_matrix(network, Matrix{{1}}, {KernelKind::nngp})(0, 0), 0.394294490398, 1e-12);
  EXPECT_NEAR(gram_matrix(network, Matrix{{1}})(0, 0), 0.858697392846, 1e-12);
  // A saturated tanh has E[sech⁴] = (4/3) / √(2π q).
  EXPECT_NEAR(
      (gram_matrix(network, Matrix{{1e8}})(0, 0) - 1) * std::sqrt(2 * std::numbers::pi) / 1e8,
      4.0 / 3, 1e-7);
  EXPECT_LT(expansion_error(tanh), 1e-12);
}

// The mean of 24 networks of width 256 is within a few percent: its bias is of order depth / width.
TEST(Activations, KernelsAreTheMeanOfWideNetworks) {
  Matrix x = normal_matrix(5, 4, 1);
  scale(x.row(4), 0);
  for (const Activation activation : kActivations) {
    for (Network network :
         {ntk_network({.depth = 3, .width = 256, .weight_std = 0.9, .residual = true}),
          ntk_network({.depth = 2, .width = 256, .bias_std = 0})}) {
      network = with(network, activation);
      const Matrix limit = gram_matrix(network, x);
      Matrix mean(5, 5);
      for (network.seed = 0; network.seed < 24; ++network.seed)
        add_scaled(mean.values(), 1.0 / 24, gram_matrix(network, x, {KernelKind::finite}).values());
      EXPECT_LT(largest_difference(mean, limit), 0.06 * largest_entry(limit)) << int(activation);
    }
  }
}

TEST(Activations, Float32StaysWithinItsEstimate) {
  const Matrix x = normal_matrix(300, 5, 2);
  const Matrix vector = normal_matrix(1, 300, 3);
  for (const Activation activation : kActivations) {
    for (const KernelKind kind : {KernelKind::ntk, KernelKind::finite}) {
      const Network network = with(ntk_network({.width = 40}), activation);
      const auto rounded = gram_operator(network, x, {kind}, Precision::float32);
      Matrix error(1, 300);
      rounded->apply(vector, error.view());
      const Matrix exact = product(vector, gram_matrix(network, x, {kind}));
      add_scaled(error.values(), -1, exact.values());
      EXPECT_LT(norm(error), rounded->rounding_error() * norm(vector)) << int(activation);
      EXPECT_LT(norm(error), 1e-5 * norm(exact));
    }
  }
}

TEST(Activations, HoldOverTheWholeLine) {
  Network network{.layers = {{.width = 1}, {}}, .start = Start::random};
  const Weights identity{{Matrix{{1}}, {0}}, {Matrix{{1}}, {0}}};
  const Matrix x = stacked(line_grid(2001, -9, 9), Matrix{{1e-200}, {-1e-9}, {123456.7}, {-1e9}});
  for (const Activation activation : kActivations) {
    network = with(network, activation);
    const Matrix values = evaluate(network, identity, x);
    for (Index i = 0; i < x.rows(); ++i) {
      const double expected = plain_activation(network, x(i, 0)).first;
      ASSERT_NEAR(values(i, 0), expected, 2e-15 * std::max(std::abs(x(i, 0)), std::abs(expected)))
          << int(activation) << ' ' << x(i, 0);
    }
  }
}

// On a fine grid of the circle, cos kθ is an eigenvector.
TEST(Activations, HaveSphereSpectra) {
  const Matrix x = circle_grid(20'000);
  for (const Activation activation : kActivations) {
    for (const NtkOptions& options : {NtkOptions{}, NtkOptions{.depth = 1, .bias_std = 0}}) {
      const Network network = with(ntk_network(options), activation);
      const SphereSpectrum spectrum = sphere_spectrum(network, {}, 6);
      const Matrix row = cross_kernel(network, x.view().slice(0, 1), x);
      for (int k = 0; k <= 6; ++k) {
        const Matrix wave = of_angle(x, [k](double angle) { return std::cos(k * angle); });
        EXPECT_NEAR(spectrum[k].value.to_double(), dot(row.values(), wave.values()) / 20'000, 1e-8)
            << int(activation) << ' ' << k;
      }
    }
  }
  EXPECT_EQ(sphere_spectrum(with(ntk_network({.bias_std = 0}), tanh), {5}, 2)[2].error, Wide(0));
}

TEST(FiniteKernel, IsTheProductOfJacobians) {
  const Matrix x = normal_matrix(91, 3, 4);
  std::vector<Network> networks = assorted_networks(9);
  networks.push_back(with(pytorch_network({.width = 7, .residual = true}), gelu));
  networks.push_back(siren_network({.width = 7}));
  networks.back().encoding = {Encoding::Kind::fourier, 4};
  for (const Network& network : networks) {
    const Weights weights = initial_weights(network, 3, 3);
    const Matrix inputs = encode(network, x);
    Matrix jacobian(3 * x.rows(), flattened(weights).cols());
    for (Index row = 0; row < jacobian.rows(); ++row) {
      Weights gradient = zeros_like(weights);
      Vector slopes(3);
      slopes[row % 3] = 1;
      add_plain_gradient(network, weights, inputs.row(row / 3), slopes, gradient);
      std::ranges::copy(flattened(gradient).values(), jacobian.row(row).begin());
    }
    const Matrix expected = row_products(jacobian, jacobian);
    const KernelOptions options{.kind = KernelKind::finite, .outputs = 3};
    EXPECT_LT(largest_difference(gram_matrix(network, x, options), expected),
              1e-13 * largest_entry(expected));
    EXPECT_LT(largest_difference(cross_kernel(network, x.view().slice(0, 2), x, options),
                                 expected.view().slice(0, 6)),
              1e-13 * largest_entry(expected));
  }
}

TEST(Encodings, AreWavesOfTheInput) {
  Network network = ntk_network();
  network.encoding = {Encoding::Kind::positional, 3};
  const Matrix features = encode(network, Matrix{{0.1, 0.3}});
  EXPECT_NEAR(features(0, 5), std::cos(4 * std::numbers::pi * 0.3), 1e-15);
  EXPECT_NEAR(features(0, 6), std::sin(std::numbers::pi * 0.1), 1e-15);
  // The mean of cos 2πbd over a normal b is a Gaussian in d.
  network.encoding = {Encoding::Kind::fourier, 40'000, 2};
  const Matrix waves = encode(network, Matrix{{0.3}, {0.4}});
  EXPECT_NEAR(dot(waves.row(0), waves.row(1)) / 40'000,
              std::exp(-2 * square(std::numbers::pi * 2 * 0.1)), 0.015);
}

}  // namespace
}  // namespace tangentia::test
