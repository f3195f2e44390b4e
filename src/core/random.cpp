#include "core/random.hpp"

#include <cmath>
#include <utility>

namespace tangentia {

namespace {

std::mt19937_64 seeded(std::uint64_t seed, Stream stream, std::uint32_t part) {
  std::seed_seq sequence{static_cast<std::uint32_t>(seed), static_cast<std::uint32_t>(seed >> 32U),
                         static_cast<std::uint32_t>(stream), part};
  return std::mt19937_64(sequence);
}

}  // namespace

Random::Random(std::uint64_t seed, Stream stream, std::uint32_t part)
    : engine_(seeded(seed, stream, part)) {}

// Marsaglia's polar method, which yields two values at a time.
double Random::normal() {
  if (const std::optional<double> spare = std::exchange(spare_normal_, std::nullopt)) return *spare;
  for (;;) {
    const double u = 2 * uniform() - 1;
    const double v = 2 * uniform() - 1;
    const double radius_squared = u * u + v * v;
    if (radius_squared >= 1 || radius_squared == 0) continue;
    const double factor = std::sqrt(-2 * std::log(radius_squared) / radius_squared);
    spare_normal_ = v * factor;
    return u * factor;
  }
}

void Random::fill_normal(std::span<double> values) {
  for (double& value : values) value = normal();
}

void Random::shuffle(std::span<Index> values) {
  for (Index i = std::ssize(values) - 1; i > 0; --i) std::swap(values[i], values[below(i + 1)]);
}

std::vector<Index> Random::subset(Index count, Index size) {
  std::vector<Index> chosen;
  for (Index i = 0; std::ssize(chosen) < size; ++i) {
    if (below(count - i) < size - std::ssize(chosen)) chosen.push_back(i);
  }
  return chosen;
}

Matrix sample_rows(MatrixView x, Index most) {
  return select_rows(x, Random(0, Stream::solver).subset(x.rows(), std::min(most, x.rows())));
}

}  // namespace tangentia
