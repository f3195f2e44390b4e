#include <gtest/gtest.h>

#include "support.hpp"
#include "tangentia/kernel.hpp"

namespace tangentia::test {
namespace {

// Taps outside the image are zero.
Matrix patches_of(MatrixView images, const Convolution& shape) {
  Matrix patches(images.rows() * shape.pixels(), shape.taps() * shape.channels);
  for (Index row = 0; row < patches.rows(); ++row) {
    for (Index col = 0; col < patches.cols(); ++col) {
      const Index tap = col / shape.channels;
      const Index y =
          row % shape.pixels() / shape.width + tap / shape.filter - (shape.filter - 1) / 2;
      const Index x = row % shape.width + tap % shape.filter - (shape.filter - 1) / 2;
      if (y < 0 || y >= shape.height || x < 0 || x >= shape.width) continue;
      patches(row, col) = images(row / shape.pixels(),
                                 (y * shape.width + x) * shape.channels + col % shape.channels);
    }
  }
  return patches;
}

Matrix means_over_pixels(const Matrix& pairs, const Convolution& shape) {
  const Index pixels = shape.pixels();
  const bool pooled = shape.pooling == Pooling::average;
  Matrix means(pairs.rows() / pixels, pairs.cols() / pixels);
  for (Index i = 0; i < pairs.rows(); ++i) {
    for (Index j = 0; j < pairs.cols(); ++j) {
      if (pooled || i % pixels == j % pixels)
        means(i / pixels, j / pixels) +=
            pairs(i, j) / static_cast<double>(pooled ? pixels * pixels : pixels);
    }
  }
  return means;
}

TEST(Kernel, OneConvolutionIsTheDenseKernelOfItsPatches) {
  const Matrix x = normal_matrix(19, 24, 1);
  for (const Activation activation : {Activation::relu, Activation::leaky_relu, Activation::gelu}) {
    for (const Convolution shape :
         {Convolution{3, Pooling::average, 4, 3, 2}, Convolution{2, Pooling::flatten, 3, 8, 1}}) {
      Network network = ntk_network({.depth = 1});
      network.activation = activation;
      const Matrix expected = means_over_pixels(gram_matrix(network, patches_of(x, shape)), shape);
      network.convolution = shape;
      const double size = largest_entry(expected);
      EXPECT_LT(largest_difference(gram_matrix(network, x), expected), 1e-13 * size);
      EXPECT_LT(
          largest_difference(gram_matrix(network, x, {.precision = Precision::float32}), expected),
          1e-5 * size);
    }
  }
}

TEST(Kernel, AConvolutionsOperatorIsItsMatrix) {
  const Matrix x = normal_matrix(261, 6, 1);
  const Matrix unit = transposed(Matrix::column(Vector(x.rows(), 1)));
  for (const Pooling pooling : {Pooling::flatten, Pooling::average}) {
    Network network = ntk_network({.depth = 3, .residual = true});
    network.convolution = {.pooling = pooling, .height = 2};
    const Matrix gram = gram_matrix(network, x, {.ridge = 0.5});
    Matrix expected(1, x.rows());
    for (Index i = 0; i < gram.size(); ++i) expected(0, i % x.rows()) += gram.values()[i];
    for (const Precision precision : {Precision::float32, Precision::float64}) {
      Matrix found(1, x.rows());
      gram_operator(network, x, {.ridge = 0.5}, precision)->apply(unit, found.view());
      EXPECT_LT(largest_difference(found, expected),
                (precision == Precision::float32 ? 1e-5 : 1e-13) * largest_entry(expected));
    }
  }
}

}  // namespace
}  // namespace tangentia::test
