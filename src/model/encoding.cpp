#include "model/encoding.hpp"

#include <cmath>
#include <numbers>

#include "backend/cpu/vectors.hpp"
#include "core/random.hpp"
#include "core/require.hpp"

namespace tangentia {

Matrix frequencies_of(const Network& network, Index inputs) {
  const Encoding& encoding = network.encoding;
  Matrix frequencies(encoded_size(network, inputs) / 2, inputs);
  if (encoding.kind == Encoding::Kind::fourier) {
    require_positive(encoding.scale, "the Fourier scale");
    Random(network.seed, Stream::encoding).fill_normal(frequencies.values());
    scale(frequencies.values(), encoding.scale);
    return frequencies;
  }
  for (Index j = 0; j < frequencies.rows(); ++j)
    frequencies(j, j % inputs) = std::exp2(j / inputs - 1);
  return frequencies;
}

Index encoded_size(const Network& network, Index inputs) {
  if (!has_encoding(network)) return inputs;
  const bool fourier = network.encoding.kind == Encoding::Kind::fourier;
  require_within(network.encoding.count, 1, fourier ? 1'000'000 : 40,
                 "the number of encoded frequencies");
  return 2 * network.encoding.count * (fourier ? 1 : inputs);
}

Matrix encode(const Network& network, MatrixView x) {
  if (!has_encoding(network)) return Matrix(x);
  require_data(x, "the input");
  const Matrix frequencies = frequencies_of(network, x.cols());
  const Index count = frequencies.rows();
  Matrix features = Matrix::uninitialized(x.rows(), 2 * count);
  for (Index i = 0; i < x.rows(); ++i) {
    for (Index j = 0; j < count; ++j) {
      const double turns = dot(frequencies.row(j), x.row(i));
      require(std::abs(turns) < 1e14, "an input is too large to encode; scale it");
      // Whole turns are removed exactly, so that points one period apart are equal.
      const double angle = 2 * std::numbers::pi * (turns - std::floor(turns));
      features(i, j) = std::cos(angle);
      features(i, count + j) = std::sin(angle);
    }
  }
  return features;
}

}  // namespace tangentia
