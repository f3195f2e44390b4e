#include "kernel/limit/limit_system.hpp"

#include <ranges>
#include <utility>

#include "backend/cpu/parallel.hpp"
#include "kernel/limit/null_space.hpp"
#include "model/encoding.hpp"
#include "model/jacobian.hpp"
#include "model/sharpness.hpp"
#include "tangentia/model.hpp"

namespace tangentia {

LimitSystem::LimitSystem(const Binding& binding)
    : BothPrecisions(binding),
      layers_(
          kernel_layers(size_layers(network(), encoded_size(network(), x().cols()), 1),
                        options().kind == KernelKind::nngp ? KernelKind::nngp : KernelKind::ntk)) {}

MatrixView LimitSystem::encoded(MatrixView x, Matrix& storage) const {
  return has_encoding(network()) ? storage = encode(network(), x) : x;
}

// Every encoded point has the same length.
const std::vector<PointTrace>& LimitSystem::traces(Points which) const {
  std::vector<PointTrace>& found = traces_[std::to_underlying(which)];
  if (!found.empty()) return found;
  const MatrixView points = has_encoding(network()) ? x(which).slice(0, 1) : x(which);
  Matrix storage;
  found = trace_points(layers_, encoded(points, storage), options().normalize);
  found.resize(count(which), found[0]);
  return found;
}

Matrix LimitSystem::initial_outputs(Points which, Index outputs, const Execution& execution) const {
  if (network().start == Start::zero) return {count(which), outputs};
  return evaluate(network(), initial_weights(network(), x().cols(), outputs), x(which), execution);
}

// However wide the network is, these stay as random as its initial outputs, so they are the seed's.
std::optional<Matrix> LimitSystem::along_weights(Points which, Index outputs,
                                                 const Execution& execution) const {
  constexpr Index kChunk = 512;
  if (!describes_training(options())) return std::nullopt;
  const Model<double> model(network(), initial_weights(network(), x().cols(), outputs));
  require_memory(Jacobian::bytes(model.layers, std::min(kChunk, count(which))), "weight decay",
                 execution);
  Matrix changes(count(which), outputs);
  for (Index first = 0; first < count(which); first += kChunk) {
    if (!keep_going(execution, "weight decay",
                    static_cast<double>(first) / static_cast<double>(count(which))))
      throw Cancelled();
    const Index rows = std::min(kChunk, count(which) - first);
    Matrix storage;
    Jacobian jacobian(model, encoded(x(which).slice(first, rows), storage), execution.threads);
    jacobian.take_weights();
    jacobian.push(changes.view().slice(first, rows));
  }
  return changes;
}

Vector LimitSystem::diagonal(Points which, int /*threads*/) const {
  return traces(which) | std::views::transform(&PointTrace::diagonal) | std::ranges::to<Vector>();
}

std::optional<Matrix> LimitSystem::null_part(MatrixView values) const {
  Matrix storage;
  return null_space_part(layers_, encoded(x(), storage), values, options().normalize);
}

double LimitSystem::fitted_top(MatrixView y, const Execution& /*execution*/) const {
  return describes_training(options()) ? fitted_top_eigenvalue(network(), x(), y) : 0;
}

double LimitSystem::features() const {
  return static_cast<double>(encoded_size(network(), x().cols()));
}

double LimitSystem::bytes(Index points, Precision precision) const {
  const double encoding = has_encoding(network()) ? 8 * LimitSystem::features() : 0;
  const double values = 2 * features() + static_cast<double>(layers_.size() * simd::kFields);
  return static_cast<double>(points) *
         (encoding + static_cast<double>(rows_per_point()) * (8 + bytes_of(precision) * values));
}

double LimitSystem::entry_cost() const { return 2 * features() + layers_cost(layers_); }

bool LimitSystem::fits_float32(Points which) const {
  return std::ranges::all_of(traces(which), &PointTrace::fits_float32);
}

}  // namespace tangentia
